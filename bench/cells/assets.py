"""robosuite's meshes and photographed textures, read without importing it."""

from importlib.util import find_spec
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import cv2
import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from selfsense_ros.core.arrays import Image
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.sim.rendering import numbers

INSTALL = "pip install --no-deps -r bench/requirements.txt"
TEXTURE_PX = 512
MESH_ERROR_M = 0.0006
"""Software rendering pays for every triangle, so detail far below a pixel is dropped."""


def installed() -> bool:
    return all(map(find_spec, ("robosuite", "meshoptimizer")))


def asset_path(name: str) -> Path:
    if not installed():
        raise SelfsenseError(f"Recording a work cell needs `{INSTALL}`.")
    return Path(find_spec("robosuite").origin).parent / "models/assets" / name


def texture(name: str) -> Image:
    photograph = cv2.imread(str(asset_path(f"textures/{name}.png")))
    return cv2.resize(photograph, (TEXTURE_PX, TEXTURE_PX), interpolation=cv2.INTER_AREA)


def visible_part(name: str, prefix: str) -> tuple[list[Element], Element]:
    """The assets and the root body of an MJCF file, without what only physics needs."""
    path = asset_path(name)
    model = ElementTree.parse(path)
    root = model.find("worldbody/body")
    for body in root.iter("body"):
        for child in list(body):
            visible = child.get("group") == "1" or child.attrib.pop("class", "") == "visual"
            if child.tag == "geom" and visible:
                child.attrib.pop("name", None)
                child.attrib.pop("group", None)
            elif child.tag not in ("body", "joint") and child.get("name") != "grip_site":
                body.remove(child)

    assets = {}
    for geom in root.iter("geom"):
        if mesh := geom.get("mesh"):
            geom.attrib |= {"type": "mesh", "mesh": prefix + mesh}
            if ("mesh", mesh) not in assets:
                source = model.find(f"asset/mesh[@name='{mesh}']")
                assets["mesh", mesh] = _simplified(source, path.parent, prefix + mesh)
        if material := geom.get("material"):
            geom.set("material", prefix + material)
            source = model.find(f"asset/material[@name='{material}']")
            source.attrib.pop("texture", None)
            assets["material", material] = Element(
                "material", source.attrib, name=prefix + material
            )
    return list(assets.values()), root


def _simplified(mesh: Element, folder: Path, name: str) -> Element:
    from meshoptimizer import SIMPLIFY_ERROR_ABSOLUTE, simplify

    model = mujoco.MjModel.from_xml_string(
        f'<mujoco><asset><mesh file="{folder / mesh.get("file")}" inertia="shell"'
        f' scale="{mesh.get("scale", "1 1 1")}"/></asset></mujoco>'
    )
    # MuJoCo has moved the vertices into the mesh's inertial frame.
    to_file = Rotation.from_quat(np.roll(model.mesh_quat[0], -1))
    vertices = to_file.apply(model.mesh_vert) + model.mesh_pos[0]
    vertices, welded = np.unique(vertices.round(6), axis=0, return_inverse=True)
    faces = welded.ravel()[model.mesh_face]
    # Some files hold each triangle twice, which would leave no edge free to collapse.
    faces = faces[np.sort(np.unique(np.sort(faces), axis=0, return_index=True)[1])]
    kept = np.empty(faces.size, np.uint32)
    count = simplify(
        kept,
        faces.ravel(),
        vertices,
        target_index_count=0,
        target_error=MESH_ERROR_M,
        options=SIMPLIFY_ERROR_ABSOLUTE,
    )
    used, faces = np.unique(kept[:count] if count >= 12 else faces.ravel(), return_inverse=True)
    vertices = vertices[used]
    if mesh.get("inertia") == "shell":
        # A sheet, such as the Sawyer's screen, shows from both sides.
        faces, vertices = np.r_[faces, faces[::-1] + len(used)], np.r_[vertices, vertices]
    indices = " ".join(map(str, faces))
    return Element(
        "mesh", name=name, vertex=numbers(vertices.ravel()), face=indices, inertia="shell"
    )
