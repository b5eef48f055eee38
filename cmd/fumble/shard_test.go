//go:build unix

package main_test

import (
	"strings"
	"testing"
)

func TestShardsMergeIntoTheWholeRun(t *testing.T) {
	t.Parallel()
	p := newProject(t, strings.Replace(tapped, "team.sh", "team.sh, cases: cases.csv", 1), varied)
	p.write("cases.csv", "id\nlima\noslo\nrome\n")
	const profile = "profile --trials 11 --seed 2 --max-loss 95% "
	unsharded := p.report(0, profile+"--run-dir whole")
	p.run(profile+"--run-dir s/1 --shard auto", "SLURM_ARRAY_TASK_ID=0", "SLURM_ARRAY_TASK_MIN=0", "SLURM_ARRAY_TASK_MAX=2", "SLURM_ARRAY_TASK_COUNT=3").Want(t, 0, "not gated")
	p.run(profile+"--run-dir s/2 --shard auto/3", "JOB_COMPLETION_INDEX=1").Want(t, 0)
	p.run(profile+"--run-dir s/3 --shard auto", "CI_NODE_INDEX=3", "CI_NODE_TOTAL=3").Want(t, 0)
	wantSame(t, p.report(0, "report s/3 s/1 s/2"), unsharded)
	wantSame(t, p.report(0, "report s"), unsharded)
	p.run("compare s whole").Want(t, 0)
	p.run("report whole --baseline s").Want(t, 0)

	p.run("report s/1").Want(t, 3, "missing shards: 2/3, 3/3")
	p.run("report s/1 s/2 s/1").Want(t, 2, "shard 1/3 is repeated")
	p.run("report whole whole").Want(t, 2, "repeat the same trials")
	p.run("report whole s/1").Want(t, 2, "number of shards")
	p.run(profile+"--seed 3 --shard 3/3 --run-dir seed").Want(t, 0)
	p.run("report s/1 s/2 seed").Want(t, 2, "--seed")
	p.run(profile+"--max-loss 1% --shard 3/3 --run-dir strict").Want(t, 0)
	p.run("report s/1 s/2 strict").Want(t, 2, "thresholds")
	p.write("team.sh", whole)
	p.run(profile+"--shard 3/3 --run-dir fixed").Want(t, 0)
	p.run("report s/1 s/2 fixed").Want(t, 2, "team.sh")
	p.write("s/1/trials.jsonl", p.read("s/1/trials.jsonl")+p.read("s/2/trials.jsonl"))
	p.run("report s").Want(t, 2, "outside its own")
}

func TestBadShardsAreRefused(t *testing.T) {
	t.Parallel()
	p := newProject(t, tapped, whole)
	for _, shard := range []string{"0/3", "4/3", "3", "a/b"} {
		p.run("profile --shard "+shard).Want(t, 2, "1/4")
	}
	p.run("profile --shard 1/9 --trials 3").Want(t, 2, "fewer shards")
	p.run("profile --shard auto").Want(t, 2, "SLURM_ARRAY_TASK_ID")
	p.run("profile --shard auto", "SLURM_ARRAY_TASK_ID=3", "SLURM_ARRAY_TASK_MIN=3", "SLURM_ARRAY_TASK_MAX=4", "SLURM_ARRAY_TASK_COUNT=2").Want(t, 2, "I/N")
	p.run("profile --shard auto", "JOB_COMPLETION_INDEX=0").Want(t, 2, "auto/N")
	p.run("profile --shard auto/4", "SLURM_ARRAY_TASK_ID=3", "SLURM_ARRAY_TASK_MIN=3", "SLURM_ARRAY_TASK_MAX=3", "SLURM_ARRAY_TASK_COUNT=1").Want(t, 2, "I/4")
	p.run("profile --shard auto", "SLURM_ARRAY_TASK_ID=1", "SLURM_ARRAY_TASK_MIN=1", "SLURM_ARRAY_TASK_MAX=5", "SLURM_ARRAY_TASK_COUNT=2").Want(t, 2, "gaps")
}
