"""Starting the body nodes with a model."""

from selfsense_ros.io.model_file import save_model
from selfsense_ros.nodes.graph import body_nodes, with_parameters


def start_body(live, model, **parameters):
    """Returns once the model is loaded and the nodes have found each other."""
    path = live.folder / "body.model"
    save_model(model, path)
    for spec in with_parameters(body_nodes(model=str(path)), **parameters):
        live.start(spec)
    live.wait(lambda: live.facts("attenuation").get("model") == str(path), "the model to load")
    live.wait_until_up()
    live.status.clear()
    live.wait_until_up()
