# SPDX-License-Identifier: GPL-2.0-only
"""`make deb`. tests/install has the slower tests, which install what it makes."""
import re
import subprocess

from tree import ROOT


def output_of(*command):
    return subprocess.check_output(command, text=True)


def test_the_build_needs_what_the_tool_needs():
    needs = re.search(r"Build-Depends:(.*?)\n\S", (ROOT / "debian/control").read_text(), re.S)[1]
    listed = re.findall(r"^\w\S*", (ROOT / "ctl/packages.txt").read_text(), re.M)
    assert set(listed) - set(re.findall(r"[\w.+-]+", needs)) == {"gcc", "libc6-dev", "make"}


def test_the_tool_and_the_module_come_apart(pmuscope, system, tmp_path):
    release = pmuscope("--version").stdout.split()[1]
    built = system.run("env", "DEB_BUILD_OPTIONS=noopt nostrip", "DEB_CFLAGS_APPEND=-g0",
                       "make", "-C", ROOT, "deb", f"BUILD={tmp_path}")
    assert built.returncode == 0, built.stdout[-2000:] + built.stderr
    tool, module = tmp_path / "tool", tmp_path / "module"
    for folder, name in (tool, f"_{release}_amd64"), (module, f"-dkms_{release}_all"):
        output_of("dpkg-deb", "-R", tmp_path / f"pmuscope{name}.deb", folder)

    assert release in output_of(tool / "usr/bin/pmuscope", "--version")
    assert not re.search("^Depends:.*dkms", (tool / "DEBIAN/control").read_text(), re.M)
    for name in ("man/man1/pmuscope.1.gz", "bash-completion/completions/pmuscope",
                 "zsh/vendor-completions/_pmuscope", "doc/pmuscope/docs/export.md"):
        assert (tool / "usr/share" / name).is_file()
    assert "ExecStart=/usr/bin/pmuscope " in (
        tool / "lib/systemd/system/pmuscope-metrics.service").read_text()
    source = module / f"usr/src/pmuscope-{release}"
    assert f'PACKAGE_VERSION="{release}"' in (source / "dkms.conf").read_text()
    assert {path.name for path in ROOT.glob("kmod/*.[ch]")} < {
        path.name for path in source.glob("kmod/*")}

    # The installer that DKMS provides, here one whose build fails.
    system.add("common.postinst", "exit 10")
    script = (module / "DEBIAN/postinst").read_text().replace("/usr/lib/dkms", str(system.folder))
    configured = system.run("sh", "-c", script, "postinst", "configure")
    assert system.calls("common.postinst") and configured.returncode == 0
    assert "module is NOT installed" in configured.stderr
