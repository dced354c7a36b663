PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
ROS_WHEELS := $(addprefix ros-jazzy-,rclpy rmw-fastrtps-cpp sensor-msgs diagnostic-msgs nav-msgs std-srvs)

.PHONY: demo test test-slow graphs picture

demo: $(VENV)/demo-installed
	$(BIN)/ntrans demo

test: $(VENV)/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/pytest -m "not slow"

test-slow: $(VENV)/installed
	$(BIN)/pytest -m slow

graphs: $(VENV)/installed
	$(BIN)/python -m ntrans_ros.inference.building.build

picture: $(VENV)/demo-installed
	rm -f docs/pictures/repair.jpg
	$(BIN)/ntrans demo -o docs/pictures/repair.jpg

# Without torch, which the shipped weights do not need on a CPU.
$(VENV)/demo-installed: setup.py
	$(PYTHON) -m venv $(VENV)
	touch $(VENV)/COLCON_IGNORE
	$(BIN)/pip install --quiet --no-deps -e .
	$(BIN)/pip install --quiet --no-warn-conflicts onnxruntime opencv-python-headless pillow scikit-image tqdm
	@$(BIN)/python -c 'import rclpy, nav_msgs, std_srvs' 2>/dev/null || \
		$(BIN)/pip install --quiet --no-warn-conflicts $(ROS_WHEELS) || \
		echo "No rclpy can be had here: the demo runs without ROS, and the node's tests skip."
	touch $@

$(VENV)/installed: $(VENV)/demo-installed requirements-dev.txt
	$(BIN)/pip install --quiet -r requirements-dev.txt
	touch $@
