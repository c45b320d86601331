"""The parts of experiment_arms.py: tasks, a clock in model turns, a scripted agent, and each arm's way to cooperate."""
