"""Tables I and II of the agency paper, as `selfsense reproduce` finds them, in short."""

from itertools import product

import click
import numpy as np
from _tables import Table

from selfsense_ros.experiments import agency, permanence
from selfsense_ros.experiments.elbow_setup import learn_elbow


@click.command(help=__doc__)
@click.option("--seed", default=0, show_default=True)
def main(seed: int) -> None:
    model = learn_elbow(seed, lambda stage, share: None)
    errors = {"alone": "{:.2f}", "with visitor": "{:.2f}", "p": "{:.0e}", "published": ""}
    table = Table("Behaviour", errors)
    for number, behaviour in enumerate(agency.BEHAVIOURS):
        trial = agency.run_trial(model, seed, number)
        published = " → ".join(each.partition("±")[0] for each in behaviour.published[:2])
        figures = trial.alone.mean(), trial.visited.mean(), trial.p or "<1e-300", published
        table.add(f"{number + 1}, {behaviour.name}", dict(zip(errors, figures, strict=True)))

    cases = product(*map(range, permanence.PUBLISHED.shape[:2]))
    here = np.array([permanence.run_trial(model, seed, *case).percentages for case in cases])
    shares = {"camera": "{:.0f}%", "enhanced": "{:.0f}%", "cases improved": "{}/15"}
    table = Table("Ball visible", shares)
    for title, pairs in (("Here", here), ("Published", permanence.PUBLISHED.reshape(-1, 2))):
        figures = *pairs.mean(axis=0), int(np.sum(pairs[:, 1] > pairs[:, 0]))
        table.add(title, dict(zip(shares, figures, strict=True)))


if __name__ == "__main__":
    main()
