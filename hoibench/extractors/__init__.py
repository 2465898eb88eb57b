"""The frozen parts: detectors and CLIP. Each sees one image at a time, so that no feature
depends on another image."""
