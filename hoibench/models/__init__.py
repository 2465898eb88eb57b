"""The trainable heads. structures/features.py explains the letters in their shapes."""
