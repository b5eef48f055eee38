package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/store"
	"github.com/fumbleprof/fumble/profiler"
)

// A parsed flag checks its value as it is read.
type parsed struct {
	kind string
	set  func(string) error
}

func (p parsed) Set(text string) error { return p.set(text) }
func (p parsed) Type() string          { return p.kind }
func (parsed) String() string          { return "" }

// rateFlag takes 5% or 0.05.
func rateFlag(into **float64) parsed {
	return parsed{"rate", func(text string) error {
		rate, err := config.ParseRate(text)
		*into = &rate
		return err
	}}
}

// amountFlag takes money above zero.
func amountFlag(into *float64) parsed {
	return parsed{"amount", func(text string) (err error) {
		if *into, err = config.ParseAmount(text); err == nil && *into == 0 {
			err = errors.New("give an amount above zero")
		}
		return err
	}}
}

// countFlag takes a whole number above zero.
func countFlag(into *int) parsed {
	return parsed{"n", func(text string) (err error) {
		if *into, err = strconv.Atoi(text); err != nil || *into < 1 {
			return errors.New("give a whole number, 1 or more")
		}
		return nil
	}}
}

func addConfidenceFlag(cmd *cobra.Command, into *float64) {
	cmd.Flags().Var(parsed{"rate", func(text string) (err error) {
		if *into, err = config.ParseRate(text); err == nil && (*into < 0.5 || *into >= 1) {
			err = errors.New("give a level from 50% to under 100%, such as 0.95")
		}
		return err
	}}, "confidence", "confidence of every interval (default 95%)")
}

func noteTo(cmd *cobra.Command) func(string) {
	return func(text string) { note(cmd, "%s", text) }
}

// addScoringFlags adds the flags of every verb that scores trials.
func addScoringFlags(cmd *cobra.Command, o *profiler.Options) {
	o.Note = noteTo(cmd)
	flags := cmd.Flags()
	flags.StringVarP(&o.Config, "config", "c", "", "config `file` (default fumble.yaml, or a stored run's own)")
	flags.StringArrayVar(&o.Edges, "edge", nil, "`edge` to measure, as 'planner->builder' or planner:builder; repeatable (default all)")
	flags.Var(rateFlag(&o.MaxLoss), "max-loss", "gate: the highest loss rate that passes, as 5% or 0.05")
	addConfidenceFlag(cmd, &o.Confidence)
}

func addVariantFlag(cmd *cobra.Command, o *profiler.Options) {
	cmd.Flags().StringArrayVar(&o.Variants, "variant", nil, "only this `variant`; repeatable (default all, the first as the reference)")
}

// addRunGateFlags adds the gates that need a run, not a trace.
func addRunGateFlags(cmd *cobra.Command, o *profiler.Options) {
	addVariantFlag(cmd, o)
	cmd.Flags().Var(rateFlag(&o.MinDetection), "min-detection", "gate: the lowest detection share, less false alarms, that passes")
	cmd.Flags().StringVar(&o.Baseline, "baseline", "", "gate: fail on a shown regression from this `run`")
}

// runDirs returns the runs that were named, or else the latest.
func runDirs(args []string) ([]string, error) {
	if len(args) > 0 {
		return args, nil
	}
	runs := store.List(store.Root)
	if len(runs) == 0 {
		return nil, fmt.Errorf("there is no run under %s; name a run folder, or make one with `fumble profile`", store.Root)
	}
	return runs[len(runs)-1:], nil
}

// shellQuote makes a word safe to paste into a shell.
func shellQuote(word string) string {
	if word != "" && strings.Trim(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:") == "" {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// callRateFlag takes calls a second, or 5/s, 300/m or 1000/h.
func callRateFlag(into *float64) parsed {
	return parsed{"n/s", func(text string) error {
		number, unit, _ := strings.Cut(text, "/")
		seconds := map[string]float64{"": 1, "s": 1, "sec": 1, "m": 60, "min": 60, "h": 3600}[unit]
		n, _ := strconv.ParseFloat(number, 64)
		if seconds == 0 || !(n > 0 && n < 1e9) {
			return errors.New("give calls for each second or minute, as in 5/s or 300/m")
		}
		*into = n / seconds
		return nil
	}}
}
