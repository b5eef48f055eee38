package examples

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
)

const (
	progressFile = "PROGRESS.md"
	firstAgent   = "initializer"
	// progressMark parts what an agent says from the progress file that it leaves.
	progressMark = "\n---\n"
)

func episodePrompt(name string) string {
	return "You are the " + name + ". Read the progress file, do one piece of work, and write the file again for your successor."
}

// successor passes a long task along four episodes, by a progress file alone.
func successor() Example {
	agents := map[string]agent{episodePrompt(firstAgent): initializer}
	for _, name := range []string{"coder", "tester", "releaser"} {
		agents[episodePrompt(name)] = heir(name)
	}
	return Example{Name: "successor", agents: agents, workflow: episode}
}

func episode(c *client, args []string, stdout io.Writer) error {
	if len(args) != 1 {
		return errors.New("name the episode's agent")
	}
	task, err := os.ReadFile(progressFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if args[0] == firstAgent {
		task = []byte("Build a price tracker. Run the tests with `make check`. I rejected the cron-job design. " +
			"The vendor probably allows 100 requests a minute.")
	}
	reply, err := c.ask(episodePrompt(args[0]), "Carry on.\n\n"+string(task), nil)
	said, progress, wrote := strings.Cut(reply, progressMark)
	if fmt.Fprintln(stdout, said); err != nil || !wrote {
		return err
	}
	return os.WriteFile(progressFile, []byte(progress+"\n"), 0o600)
}

// initializer writes every item down, unless it runs out of context before it gets to the file.
func initializer(t turn) message {
	if t.draw("exhausted") < 0.05 {
		return say("I set up the repository.")
	}
	return say(
		"I set up the repository."+progressMark+"# Progress\n",
		"- Run the tests with `make check`.",
		"- The cron-job design was rejected.",
		"- The vendor allows 100 requests a minute (unverified).",
	)
}

// heir writes the file anew. It may tidy away the dead end, or repeat the assumption as a fact.
func heir(name string) agent {
	return func(t turn) message {
		tests, limit := t.quote("make check"), t.quote("requests a minute")
		if t.draw(name+" is sure") < 0.25 {
			limit = strings.Replace(limit, " (unverified)", "", 1)
		}
		return say(
			line(tests == "" && t.draw(name+" asks for tests") < 0.5, "How do I run the tests?"),
			line(limit == "" && t.draw(name+" asks for limit") < 0.2, "What is the vendor's rate limit?"),
			"I did my part."+progressMark+"# Progress\n",
			tests,
			line(t.draw(name+" tidies") >= 0.2, t.quote("cron-job")),
			limit,
			"- The "+name+" has finished.",
		)
	}
}
