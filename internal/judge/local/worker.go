// Package local runs the neural judge's model. A Python worker turns a passage and a hypothesis into
// a vector (worker.go), and small heads that were fitted to labelled rows turn that into scores (heads.go).
package local

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"
)

// The heads fit these weights, read at this depth, and no others.
const (
	Model    = "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli"
	revision = "b3546ea6b0346eb6f8d5d68b13c7dc6d0376b3d7"
	layers   = "20"
	// Features is the length of a vector.
	Features = 3 * 1024
)

const install = "in fumble's clone, run `pip install '.[local]'`"

//go:embed worker.py
var script string

// A Pair is a passage and a hypothesis.
type Pair [2]string

// A Worker is the process that runs the model. It is not safe for concurrent use.
type Worker struct {
	// Folder has the weights, by an absolute path. If it is empty they come from Hugging Face.
	Folder string
	// Note is told how a download is going.
	Note func(format string, args ...any)

	batches *json.Encoder
	replies <-chan reply
	stop    func()
}

// A reply is a line from the worker, whose docstring describes them.
type reply struct {
	Downloaded  int
	Ready       bool
	Vector      []byte
	Tokens      int
	Error       string
	Uninstalled bool
}

// How long the worker may be silent. Loading takes seconds, and a pair about one, on an idle machine.
var startPatience, pairPatience = 5 * time.Minute, time.Minute

// A Failure says why the worker cannot answer, and what to do.
type Failure string

func (f Failure) Error() string { return string(f) }

func failure(format string, args ...any) error { return Failure(fmt.Sprintf(format, args...)) }

// ErrCrashed is one that a new worker may not have.
const ErrCrashed Failure = "the local judge's worker died or hung; give it 2 GB of memory, and score the run again with `fumble report`"

// Start returns once the model is loaded, at once if it is already.
func (w *Worker) Start(ctx context.Context) error {
	if w.stop != nil {
		return nil
	}
	if err := w.launch(); err != nil {
		return failure("the local judge needs Python 3, on PATH or in FUMBLE_PYTHON (%v); then, %s", err, install)
	}
	for shown := 0; ; {
		r, err := w.next(ctx, startPatience)
		if err != nil {
			return err
		}
		if r.Ready {
			return w.checkWeights(ctx)
		}
		if shown == 0 || r.Downloaded >= shown {
			w.Note("downloading the local judge's model (870 MB, once): %d%%", r.Downloaded)
			shown = r.Downloaded/10*10 + 10
		}
	}
}

func (w *Worker) checkWeights(ctx context.Context) error {
	if w.Folder == "" {
		return nil // the revision names them
	}
	vectors, _, err := w.Encode(ctx, []Pair{ProbePair})
	if err != nil || Fitted().Fits(vectors[0]) {
		return err
	}
	w.Close()
	return failure("the local judge's heads fit only %s, and `judge.model` names a folder with other weights", Model)
}

func (w *Worker) launch() error {
	python, err := exec.LookPath(cmp.Or(os.Getenv("FUMBLE_PYTHON"), defaultPython()))
	if err == nil {
		python, err = filepath.Abs(python)
	}
	if err != nil {
		return err
	}
	// Python would import first from the folder that it runs in, which is the workflow's.
	cmd := exec.Command(python, "-c", "import sys; sys.path = [p for p in sys.path if p]; exec(sys.argv.pop())",
		cmp.Or(w.Folder, Model), revision, layers, script)
	cmd.Env = append(os.Environ(), "ORT_DISABLE_TELEMETRY=1", "HF_HUB_DISABLE_TELEMETRY=1", "HF_HUB_DISABLE_UPDATE_CHECK=1")
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return err
	}
	replies, stopped := make(chan reply), make(chan struct{})
	go func() {
		defer close(replies)
		for lines := json.NewDecoder(stdout); ; {
			var r reply
			if lines.Decode(&r) != nil {
				return
			}
			select {
			case replies <- r:
			case <-stopped:
				return
			}
		}
	}()
	w.batches, w.replies = json.NewEncoder(stdin), replies
	w.stop = func() {
		close(stopped)
		_ = cmd.Process.Kill() // it may have ended
		_ = cmd.Wait()
	}
	return nil
}

func defaultPython() string {
	if runtime.GOOS == "windows" {
		return "python"
	}
	return "python3"
}

// next ends the worker on any failure, since its later replies would answer the wrong pairs.
func (w *Worker) next(ctx context.Context, patience time.Duration) (reply, error) {
	err := error(ErrCrashed)
	select {
	case r, open := <-w.replies:
		switch {
		case r.Uninstalled:
			err = failure("the local judge is not installed (%s); %s", r.Error, install)
		case r.Error != "":
			err = failure("the local judge cannot run (%.200s); it needs huggingface.co once, or a folder with %s in `judge.model`", r.Error, Model)
		case open:
			return r, nil
		}
	case <-time.After(patience):
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	w.Close()
	return reply{}, err
}

// Encode returns each pair's vector, and how many tokens they all have. It starts the worker if need be.
func (w *Worker) Encode(ctx context.Context, pairs []Pair) (vectors [][]float32, tokens int, err error) {
	if err := w.Start(ctx); err != nil {
		return nil, 0, err
	}
	// A worker that has hung takes no more than a pipe holds, and one that has died shows it by its replies.
	batches := w.batches
	go func() { _ = batches.Encode(pairs) }()
	for range pairs {
		r, err := w.next(ctx, pairPatience)
		if err != nil {
			return nil, 0, err
		}
		vector := make([]float32, Features)
		if _, err := binary.Decode(r.Vector, binary.LittleEndian, vector); err != nil {
			w.Close()
			return nil, 0, ErrCrashed
		}
		vectors, tokens = append(vectors, vector), tokens+r.Tokens
	}
	return vectors, tokens, nil
}

// Close ends the process. The worker can be started again.
func (w *Worker) Close() {
	if w.stop != nil {
		w.stop()
		w.stop = nil
	}
}
