//go:build unix && !linux

package proc

import "os/exec"

// AdoptOrphans does nothing on this system, where a process that leaves its trial's group is out of reach.
func AdoptOrphans() {}

func (t *tree) start(cmd *exec.Cmd) error {
	err := cmd.Start()
	if err == nil {
		t.root = cmd.Process.Pid
	}
	return err
}

func (t *tree) kill() { t.killGroup() }

func (t *tree) end() { t.killGroup() }
