"""Finds the pretrained networks' files: in a folder, in the hub's cache, or on the hub."""

from pathlib import Path

from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache

from selfsense_ros.core.errors import SelfsenseError

DINO, SAM = "facebook/dinov2-small", "facebook/sam2.1-hiera-tiny"
FILES = ("config.json", "model.safetensors")
LONGEST_WAIT_S = 24 * 3600
"""Users of a mirror may set decades to mean no limit, which overflows the hub client's poll."""


def weights_folder(name: str, folder: str) -> Path:
    """Where the network `name` is. Only a file that is nowhere here is asked of the hub."""
    if folder:
        own = Path(folder).expanduser() / name.split("/")[1]
        if not all((own / file).is_file() for file in FILES):
            raise SelfsenseError(f"{own} lacks {' or '.join(FILES)}: {_advice(folder)}.")
        return own
    return [_from_hub(name, file) for file in FILES][-1].parent


def _from_hub(name: str, file: str) -> Path:
    if isinstance(cached := try_to_load_from_cache(name, file), str):
        return Path(cached)
    constants.HF_HUB_DISABLE_TELEMETRY = True
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, LONGEST_WAIT_S)
    try:
        return Path(hf_hub_download(name, file, token=False))
    except Exception as error:  # Its HTTP library's errors differ between versions.
        raise SelfsenseError(
            f"Learning needs the pretrained network {name}, and the Hugging Face hub can't be "
            f"reached: connect once, or {_advice('DIR')}, and give `--networks DIR`."
        ) from error


def _advice(folder: str) -> str:
    return (
        f"run `hf download facebook/NAME {' '.join(FILES)} --local-dir {folder}/NAME` for "
        f"{DINO.split('/')[1]} and {SAM.split('/')[1]}"
    )
