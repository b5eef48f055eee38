//go:build live && unix

package warm_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fumbleprof/fumble/internal/clitest"
)

func TestMain(m *testing.M) { clitest.Main(m) }

const config = `version: 1
workflow: {command: python3 team.py, warm: true}
items:
  cap: {claim: The cap is 4200, match: ["4200"]}
edges:
  a->b: {requires: [cap]}
`

// library notes each of its imports, and taps a message.
const library = `import json, os, random, urllib.request
with open(os.environ["LOG"] + "/imports", "a") as log:
    log.write("x\n")
dice = random.Random()
def send(message, url=None):
    body = json.dumps({"from": "a", "to": "b", "message": message}).encode()
    urllib.request.urlopen((url or os.environ["FUMBLE_URL"]) + "/handoff", body).read()
def note(*words):
    with open(os.environ["LOG"] + "/notes", "a") as log:
        log.write(" ".join(map(str, words)) + "\n")
`

// A project has the library installed, with more lines at its end.
type project struct {
	*testing.T
	dir, log, base string
}

func open(t *testing.T, more string, files map[string]string) project {
	t.Parallel()
	if files["fumble.yaml"] == "" {
		files["fumble.yaml"] = config
	}
	p := project{t, clitest.Dir(t, files), t.TempDir(), t.TempDir()}
	find := exec.CommandContext(t.Context(), "python3", "-c", "import site; print(site.getusersitepackages(), end='')")
	find.Env = append(find.Environ(), "PYTHONUSERBASE="+p.base)
	site, err := find.Output()
	if err != nil || os.MkdirAll(string(site), 0o700) != nil || os.WriteFile(filepath.Join(string(site), "library.py"), []byte(library+more), 0o600) != nil {
		t.Fatal("cannot install the library: ", err)
	}
	return p
}

func (p project) run(line string) clitest.Result {
	cmd := clitest.Command(p, p.dir, strings.Fields(line)...)
	cmd.Env = append(cmd.Env, "PYTHONUSERBASE="+p.base, "LOG="+p.log, "PYTHONDONTWRITEBYTECODE=1")
	return clitest.Finish(p, cmd)
}

func (p project) lines(name string) []string {
	data, _ := os.ReadFile(filepath.Join(p.log, name))
	return strings.Split(strings.TrimSpace(string(data)), "\n")
}

func TestForksShareNothing(t *testing.T) {
	p := open(t, "uses = []\nMODE = os.environ['MODE']\nos.environ.setdefault('THREADS', '1')\n", map[string]string{
		"own.py": "import os, uuid\nID = uuid.uuid4()\n",
		"team.py": `import atexit, os, pickle, random, sys, threading
assert "MODE" not in os.environ
os.environ["MODE"] = "quiet"
import library, own
library.uses.append(1)
assert os.environ["THREADS"] == "1"
assert (library.uses, library.MODE, __name__, sys.argv[1:]) == ([1], "quiet", "__main__", [])
unclosed = open(os.environ["LOG"] + "/notes", "a")
unclosed.write(f"{random.random()}\n{library.dice.random()}\n{own.ID}\n{os.environ['FUMBLE_WORKDIR']}\n")
atexit.register(library.note, "exit", os.getpid())
lossy = int(os.environ["FUMBLE_TRIAL"]) % 4 == 0
class Plan(str): pass
def send_later():
    library.send(pickle.loads(pickle.dumps(Plan("Build it." if lossy else "The cap is 4200."))))
threading.Timer(0.05, send_later).start()
`})
	r := p.run("profile --trials 12 -j 4 --no-inject --format json").Want(t, 0).Report(t)
	if e := r.Edges[0]; e.Lost != 3 || e.Handoffs != 12 || r.Trials.Failed > 0 || len(p.lines("imports")) != 2 {
		t.Errorf("%+v, %q, %d imports", e.Loss, r.Warnings, len(p.lines("imports")))
	}
	if notes := slices.Compact(slices.Sorted(slices.Values(p.lines("notes")))); len(notes) != 12*5 {
		t.Errorf("%d distinct values, want 60: %q", len(notes), notes)
	}
}

func TestWhatCannotBeSharedStartsCold(t *testing.T) {
	const plain = "import library\nlibrary.send('The cap is 4200.')\n"
	const once = "if not os.listdir(os.environ['LOG']):\n"
	for why, c := range map[string]struct{ more, script, config string }{
		"reads its address on import":       {"URL = os.environ['FUMBLE_URL']\n", "import library\nlibrary.send('4200', library.URL)\n", ""},
		"importing library starts a thread": {"import threading, time\nthreading.Thread(target=time.sleep, args=[99], daemon=True).start()\n", plain, ""},
		"importing library opens a socket":  {"import socket\nLINE = socket.socket()\n", plain, ""},
		"trials set it differently": {"WHO = os.environ['WHO']\n", "import os\nos.environ['WHO'] = os.environ['FUMBLE_TRIAL']\nimport library\n" +
			"library.send('4200' if library.WHO == os.environ['WHO'] else 'stale')\n", ""},
		"notes the current folder": {"HERE = os.getcwd() + '/data'\n", "import os, library\nlibrary.send('4200' if os.getcwd() in library.HERE else 'stale')\n",
			strings.Replace(config, "warm: true", "warm: true, workspace: .", 1)},
		"only some trials set WHO": {"WHO = os.environ.get('WHO')\n", "import os\n" + once + "    os.environ['WHO'] = 'me'\nimport library\n" +
			"library.send('4200' if library.WHO == os.environ.get('WHO') else 'stale')\n", ""},
		"only some trials import library": {"json.patched = True\n", "import json, os\n" + once + "    import library\nelse:\n    assert not hasattr(json, 'patched')\n" +
			"os.system('echo 4200 | fumble tap --edge a:b')\n", ""},
		"makes a temporary file or folder": {"import tempfile\nCACHE = tempfile.mkdtemp(dir=os.environ['LOG'])\n", plain + "import os\nos.rmdir(library.CACHE)\n", ""},
		"needs a shell":                    {"", plain, strings.Replace(config, "team.py", "team.py | cat", 1)},
	} {
		t.Run(why, func(t *testing.T) {
			p := open(t, c.more, map[string]string{"team.py": c.script, "fumble.yaml": c.config})
			r := p.run("profile --trials 6 -j 2 --no-inject --format json").Want(t, 0, "trials start cold: ", why).Report(t)
			if e := r.Edges[0]; e.Handoffs != 6 || e.Lost+r.Trials.Failed > 0 {
				t.Errorf("%+v, %q", e.Loss, r.Warnings)
			}
		})
	}
}

func TestAForkFailsAsAProcessDoes(t *testing.T) {
	p := open(t, "", map[string]string{"fumble.yaml": strings.Replace(config, "warm: true", "warm: true, timeout: 5s", 1), "team.py": `import os, subprocess, sys, time, library
library.send("4200")
n = int(os.environ["FUMBLE_TRIAL"])
library.note(subprocess.Popen(["sleep", "100"]).pid)
[None, lambda: None, lambda: sys.exit(3), lambda: 1 / 0, lambda: os.kill(os.getpid(), 9), lambda: time.sleep(100)][n]()
`})
	p.run("profile --trials 5 --no-inject").Want(t, 0, "4 failed")
	p.run("show --kind failed -n 9").Want(t, 0, "exit status 3", "ZeroDivisionError", "signal: killed", "timed out")
	for _, pid := range p.lines("notes") {
		if stat, err := os.ReadFile("/proc/" + pid + "/stat"); err == nil && !strings.Contains(string(stat), ") Z ") {
			t.Errorf("process %s is left", pid)
		}
	}
}

func TestCheckAndInitCompareBothWays(t *testing.T) {
	p := open(t, "", map[string]string{
		"team.py":  "import library\nlibrary.send('The cap is $4,200, or 4200.')\nlibrary.note('went on')\n",
		"other.py": "import sys, library\nlibrary.send(f'The cap is $4,200. {sys.orig_argv[1][:2]}')\n",
	})
	p.run("check").Want(t, 0, "A warm trial made the same requests")
	p.run("init -c same.yaml -- python3 team.py").Want(t, 0, "warm: true")
	if notes := p.lines("notes"); len(notes) != 2 {
		t.Errorf("the workflow ran to its end %d times, want once for each command", len(notes))
	}
	if out := p.run("init -c other.yaml -- python3 other.py").Want(t, 0, "trials will start cold"); strings.Contains(out.Stdout, "warm") {
		t.Error(out.Stdout)
	}
}
