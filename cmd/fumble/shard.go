package main

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/fumbleprof/fumble/profiler"
)

// shardFlag takes I/N, or `auto` or `auto/N` to read the index from a scheduler's variables.
func shardFlag(s *profiler.Settings) parsed {
	return parsed{"I/N", func(text string) (err error) {
		index, count, _ := strings.Cut(text, "/")
		s.Shard, _ = strconv.Atoi(index)
		if index == "auto" {
			s.Shard, s.Shards, err = scheduledShard()
		}
		scheduled := s.Shards
		if count != "" {
			s.Shards, _ = strconv.Atoi(count)
		}
		switch {
		case err != nil:
			return err
		case index == "auto" && scheduled > 0 && scheduled != s.Shards:
			// Part of an array, submitted again, does not show where its numbers start.
			return fmt.Errorf("the scheduler runs %d jobs, not %d; to run only some shards, write I/%[2]d", scheduled, s.Shards)
		case index == "auto" && count == "" && mayBePartOfAnArray():
			return errors.New("this Slurm array may be part of a larger one; write I/N, as in $SLURM_ARRAY_TASK_ID/4, or auto/N if it is whole")
		case index == "auto" && s.Shards == 0:
			return errors.New("the scheduler does not say how many shards there are; write auto/N")
		case s.Shard < 1 || s.Shard > s.Shards:
			return errors.New("write I/N with I from 1 to N, as in 1/4")
		}
		return nil
	}}
}

// mayBePartOfAnArray reports whether a Slurm array has one task, or starts past 1, as when failed tasks are submitted again.
func mayBePartOfAnArray() bool {
	first, _ := strconv.Atoi(os.Getenv("SLURM_ARRAY_TASK_MIN"))
	return first > 1 || os.Getenv("SLURM_ARRAY_TASK_COUNT") == "1"
}

// scheduledShard returns this job's shard, from 1, and the number of shards if the scheduler gives it.
func scheduledShard() (shard, shards int, err error) {
	variable := func(name string) (int, bool) {
		n, err := strconv.Atoi(os.Getenv(name))
		return n, err == nil
	}
	if id, ok := variable("SLURM_ARRAY_TASK_ID"); ok {
		first, _ := variable("SLURM_ARRAY_TASK_MIN")
		last, _ := variable("SLURM_ARRAY_TASK_MAX")
		step, _ := variable("SLURM_ARRAY_TASK_STEP")
		shards, _ = variable("SLURM_ARRAY_TASK_COUNT")
		if step = max(step, 1); shards > 0 && last > 0 && (last-first)/step+1 != shards {
			return 0, 0, errors.New("the Slurm array has gaps; write --shard $SLURM_ARRAY_TASK_ID/N")
		}
		return (id-first)/step + 1, shards, nil
	}
	if index, ok := variable("JOB_COMPLETION_INDEX"); ok {
		return index + 1, 0, nil
	}
	if index, ok := variable("CI_NODE_INDEX"); ok {
		shards, _ = variable("CI_NODE_TOTAL")
		return index, shards, nil
	}
	return 0, 0, errors.New("none of SLURM_ARRAY_TASK_ID, JOB_COMPLETION_INDEX and CI_NODE_INDEX is set; write I/N")
}
