// Command fit rebuilds the local judge's heads from the tuning rows. Run it from the repository's root,
// with the judge installed: go run ./cmd/internal/fit
package main

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"

	"github.com/fumbleprof/fumble/cmd/internal/calibrate"
	"github.com/fumbleprof/fumble/internal/judge/local"
)

const (
	rowFiles  = "cmd/internal/calibrate/testdata/tuning/*.jsonl"
	headsFile = "internal/judge/local/heads.json"
)

func main() {
	kept := flag.String("vectors", "", "a `folder` that keeps vectors between fits; empty it if the worker changes")
	flag.Parse()
	if err := fit(*kept); err != nil {
		log.Fatal(err)
	}
}

func fit(kept string) error {
	files, _ := filepath.Glob(rowFiles)
	if len(files) == 0 {
		return fmt.Errorf("there is no %s; run this from the repository's root", rowFiles)
	}
	rows := map[calibrate.Task][]calibrate.Row{}
	for _, file := range files {
		more, err := calibrate.Read(file)
		if err != nil {
			return err
		}
		for _, row := range more {
			rows[row.Task] = append(rows[row.Task], row)
		}
	}
	claims, notices := examples(local.Claims, rows[calibrate.Handoff]), examples(local.Notices, rows[calibrate.Detection])
	probe := &example{pair: local.ProbePair}
	worker := &local.Worker{Note: log.Printf}
	defer worker.Close()
	all := slices.Concat(claims, notices, []*example{probe})
	for i, e := range all {
		if i%100 == 0 {
			log.Printf("read %d of %d passages", i, len(all))
		}
		if err := e.encode(worker, kept); err != nil {
			return err
		}
	}
	isYes := func(e *example) bool { return e.yes }
	data, err := json.Marshal(local.Heads{
		States: ridge(claims, isYes), Denies: ridge(claims, func(e *example) bool { return e.denies }),
		Notices: ridge(notices, isYes), Probe: probe.vector,
	})
	if err != nil {
		return err
	}
	return os.WriteFile(headsFile, append(data, '\n'), 0o644)
}

func (e *example) encode(worker *local.Worker, kept string) error {
	path := filepath.Join(kept, fmt.Sprintf("%x", sha256.Sum256([]byte(e.pair[0]+"\n"+e.pair[1]))))
	if data, err := os.ReadFile(path); kept != "" && err == nil {
		e.vector = make([]float32, local.Features)
		_, err := binary.Decode(data, binary.LittleEndian, e.vector)
		return err
	}
	vectors, _, err := worker.Encode(context.Background(), []local.Pair{e.pair})
	if err != nil {
		return err
	}
	if e.vector = vectors[0]; kept == "" {
		return nil
	}
	data, _ := binary.Append(nil, binary.LittleEndian, e.vector) // numbers always can be
	return os.WriteFile(path, data, 0o600)
}
