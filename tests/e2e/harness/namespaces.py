"""Private mounts, host names and process ids, to stand in for other machines."""

from __future__ import annotations

import shlex

from harness.process import ordinary_user, require


def isolated(setup: str, *options: str) -> list[str]:
    """A wrapper that runs the shell code `setup` with privileges in a new mount namespace, then its
    command as the ordinary user. Run it with privileged=True. `options` are unshare's."""
    unshare = [require("unshare", "util-linux"), "--mount", *options]
    drop = [require("setpriv", "util-linux"), "--inh-caps=-all"]
    if user := ordinary_user():
        drop += [f"--reuid={user.pw_uid}", f"--regid={user.pw_gid}", "--clear-groups"]
    else:
        unshare.append("--map-root-user")
        drop.append("--bounding-set=-all")
    return [*unshare, "sh", "-ec", f'{setup}; exec {shlex.join(drop)} "$@"', "sh"]
