"""The versions that stored results refer to."""

__version__ = "0.1.0"

# The layout of an output folder and of the files in it.
FORMAT = 1

# Part of every run's identity. Raise it with any change that alters what a config trains or
# predicts, so that older results are not reused beside newer ones.
REVISION = 1
