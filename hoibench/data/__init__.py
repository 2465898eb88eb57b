"""Datasets, file formats and augmentation. Works without torch."""
