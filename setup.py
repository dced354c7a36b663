"""Packaging for pip and for colcon."""

from pathlib import Path

from setuptools import find_packages, setup

PACKAGE = "ntrans_ros"
BAGS = ["mcap>=1.7,<2", "rosbags>=0.11.11,<0.12"]  # we use some inner parts of both

setup(
    name=PACKAGE,
    version="0.2.0",
    description="Dense depth with an uncertainty from RGB-D cameras, for ROS 2 and Python",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=find_packages(include=[PACKAGE, f"{PACKAGE}.*"]),
    package_data={
        PACKAGE: ["py.typed", "evaluation/report.html", "node/fastdds.xml", "weights/*.safetensors", "weights/graphs/*"]
    },
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{PACKAGE}"]),
        (f"share/{PACKAGE}", ["package.xml"]),
        (f"share/{PACKAGE}/launch", [str(path) for path in Path("launch").glob("*.launch.py")]),
        (f"share/{PACKAGE}/config", [str(path) for path in Path("config").glob("*.*")]),
        (f"share/{PACKAGE}/config/sensors", [str(path) for path in Path("config/sensors").glob("*.yaml")]),
    ],
    install_requires=[
        "numpy>=1.21,<3",
        "onnx>=1.14",
        "onnxruntime>=1.17",
        "opencv-python-headless>=4.5",
        "pillow>=9",
        "safetensors>=0.4",
        "torch>=2.3,<2.17",
        "tqdm>=4.57",
    ],
    extras_require={
        "bags": BAGS,
        "cluster": [*BAGS, "distributed>=2024.1"],
        "train": ["h5py", "huggingface_hub", "matplotlib>=3.5", "omegaconf>=2.3", "pyyaml"],
        "eval": ["jinja2>=3", "matplotlib>=3.5", "scikit-image>=0.19", "scipy>=1.8"],
        "exr": ["OpenEXR>=3.4"],
        "realsense": ["pyrealsense2"],
        "meshes": ["open3d>=0.17", "pyrealsense2"],
        "demo": ["scikit-image>=0.19"],
        # Third-party builds of rclpy, for machines without ROS.
        "ros": [
            f"ros-jazzy-{name}; sys_platform == 'linux' and platform_machine == 'x86_64'"
            for name in ("rclpy", "rmw-fastrtps-cpp", "sensor-msgs", "diagnostic-msgs", "nav-msgs", "std-srvs")
        ],
        "test": ["pytest", "tifffile"],
    },
    entry_points={"console_scripts": ["ntrans = ntrans_ros.cli:main"]},
    zip_safe=False,
)
