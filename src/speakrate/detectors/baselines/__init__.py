"""The systems that Yuan & Liberman compare with. docs/baselines.md says where each departs."""
