"""A private PipeWire, as a desktop has it: PortAudio sees only `default`, through PipeWire's ALSA plug-in."""

import shutil
import tempfile
from pathlib import Path

import soundfile as sf
from driving import eventually
from rig import POSITIONS, Rig, deaf_environment

# Debian will not install the plug-in beside PulseAudio, so `scripts/setup ci` unpacks it here.
ROOTS = (Path("/"), Path.home() / ".cache/bssgui/pipewire-alsa")
PLUGINS = [path for root in ROOTS for path in root.glob("usr/lib/*/alsa-lib/*_pcm_pipewire.so")]
AVAILABLE = (
    PLUGINS
    and all(map(shutil.which, ("pipewire", "pipewire-pulse", "pactl", "pw-play")))
    and Path("/usr/share/wireplumber/main.lua.d").exists()  # version 0.4, which the scripts below are for
)
SHORT_NAMES = dict(zip(POSITIONS, ["FL", "FR", "RL", "RR", "FC", "LFE", "SL", "SR"], strict=False))
NO_HARDWARE = {
    "main.lua.d": 'load_module("metadata") device_defaults.enable()',
    "bluetooth.lua.d": "",
}


class PipeWireRig(Rig):
    """The default source is the array. A laptop's microphone is there to fall back on."""

    def __init__(self, positions=POSITIONS[:4], rate=48000):
        self.positions, self.channels, self.rate = positions, len(positions), rate
        self.folder = folder = Path(tempfile.mkdtemp(prefix="rig"))
        self.environment = deaf_environment(folder) | {"PULSE_SERVER": f"unix:{folder}/pulse/native"}
        (folder / "alsa.conf").write_text(
            f'pcm_type.pipewire.lib "{PLUGINS[0]}"\n'
            'pcm.default { type pipewire playback_node "-1" capture_node "-1" }\n'
        )
        for name, script in NO_HARDWARE.items():
            (folder / "wireplumber" / name).mkdir(parents=True)
            (folder / "wireplumber" / name / "90-enable-all.lua").write_text(script)
        self.server, self._clients = self._serve("pipewire"), []
        try:
            self.start()
        except BaseException:
            self.close()
            raise

    def start(self):
        eventually((self.folder / "pipewire-0").exists)
        self._clients += [self._serve("wireplumber"), self._serve("pipewire-pulse")]
        eventually(lambda: not self._control("info").returncode)
        self._add_source("laptop", POSITIONS[:2])
        self.plug()

    def plug(self):
        self._module = self._add_source("array", self.positions)
        self.make_default("array")

    def make_default(self, source):
        def is_default():
            self._control("set-default-source", source)
            return self._control("get-default-source").stdout.strip() == source

        eventually(is_default)

    def feed(self, signal, source="array"):
        """Linked port by port, since the server would remix what paplay sends."""
        path = self.folder / f"{source}.wav"
        sf.write(path, signal, self.rate, "FLOAT")
        ports = [SHORT_NAMES.get(name, name.upper()) for name in self.positions[: signal.shape[1]]]
        options = [
            "--target=0",
            f"--channel-map={','.join(ports)}",
            f"--properties={{node.name=to-{source}}}",
        ]
        self._clients.append(self._serve("pw-play", *options, path))
        for port in ports:
            ends = f"to-{source}:output_{port}", f"{source}:input_{port}"
            eventually(lambda ends=ends: not self._serve("pw-link", *ends).wait())

    def _add_source(self, name, positions):
        """Gives its module."""
        words = self._sink(name, positions, self.rate).split()
        loaded = self._control("load-module", "module-null-sink", "media.class=Audio/Source/Virtual", *words)
        return loaded.stdout.strip()
