"""The method of Bechtle, Schillaci and Hafner: a k-NN forward model and subtraction."""
