"""Planning, training, predicting and storing a sweep. No module here knows a model by name."""
