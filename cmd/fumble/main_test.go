package main

import (
	"testing"

	"github.com/fumbleprof/fumble/internal/clitest"
)

func TestMain(m *testing.M) { clitest.Main(m) }

func TestVersionAndCompletion(t *testing.T) {
	dir := t.TempDir()
	clitest.Run(t, dir, "--version").Want(t, 0, "fumble version 0.")
	clitest.Run(t, dir, "completion", "bash").Want(t, 0, "__start_fumble")
	clitest.Run(t, dir, "__complete", "profile", "--example", "").Want(t, 0, "pipeline", "supervisor")
	clitest.Run(t, dir, "profle").Want(t, 2, "profile")
}
