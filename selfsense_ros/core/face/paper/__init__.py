"""The method of Shangguan et al.: a conditional GAN and a Bayesian ridge regression."""
