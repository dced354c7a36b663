PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test graphs

demo: $(VENV)/installed
	$(BIN)/ntrans demo

test: $(VENV)/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/pytest

graphs: $(VENV)/installed
	$(BIN)/python -m ntrans_ros.inference.building.build

$(VENV)/installed: setup.py requirements-dev.txt
	$(PYTHON) -m venv $(VENV)
	touch $(VENV)/COLCON_IGNORE
	$(BIN)/pip install --quiet -r requirements-dev.txt
	@$(BIN)/python -c 'import rclpy' 2>/dev/null || $(BIN)/pip install --quiet -e '.[ros]' || \
		echo "No rclpy can be had here: the demo runs without ROS, and the node's tests skip."
	touch $@
