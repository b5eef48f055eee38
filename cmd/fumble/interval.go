package main

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/fumbleprof/fumble/cmd/internal/report"
	"github.com/fumbleprof/fumble/stats"
)

func intervalCommand() *cobra.Command {
	confidence, format := 0.95, ""
	cmd := &cobra.Command{
		Use:     "interval K N",
		Short:   "Give the Wilson and Clopper-Pearson intervals for K of N",
		Example: "  fumble interval 12 500",
		RunE: func(cmd *cobra.Command, args []string) error {
			k, n, err := counts(args)
			if err != nil {
				return err
			}
			rate := float64(k) / float64(n)
			wilson, exact := stats.Wilson(float64(k), float64(n), confidence), stats.ClopperPearson(float64(k), float64(n), confidence)
			switch out := cmd.OutOrStdout(); format {
			case "json":
				return report.JSON(out, map[string]any{"k": k, "n": n, "rate": rate, "confidence": confidence, "wilson": wilson, "clopper_pearson": exact})
			case "csv":
				_, err = fmt.Fprintf(out, "k,n,rate,confidence,wilson_lo,wilson_hi,clopper_pearson_lo,clopper_pearson_hi\n%d,%d,%v,%v,%v,%v,%v,%v\n",
					k, n, rate, confidence, wilson.Lo(), wilson.Hi(), exact.Lo(), exact.Hi())
			case "table":
				_, err = fmt.Fprint(out, report.Grid([]string{"count", "rate", "confidence", "Wilson", "Clopper-Pearson"}, [][]string{
					{fmt.Sprintf("%d/%d", k, n), report.Percent(rate), fmt.Sprintf("%.6g%%", 100*confidence), report.Interval(&wilson), report.Interval(&exact)},
				}))
			default:
				err = fmt.Errorf("unknown --format %q; use table, csv or json", format)
			}
			return err
		},
	}
	addConfidenceFlag(cmd, &confidence)
	cmd.Flags().StringVar(&format, "format", "table", "table, csv or json")
	return cmd
}

func counts(args []string) (k, n int64, err error) {
	if len(args) != 2 {
		return 0, 0, errors.New("give two counts, as in `fumble interval 12 500`")
	}
	k, errK := strconv.ParseInt(args[0], 10, 64)
	n, errN := strconv.ParseInt(args[1], 10, 64)
	switch {
	case errK != nil || errN != nil || k < 0:
		err = errors.New("give K and N as whole numbers, as in `fumble interval 12 500`")
	case n < 1:
		err = errors.New("with N = 0 there is no data; N must be 1 or more")
	case k > n:
		err = fmt.Errorf("the count K cannot be over N; did you mean `fumble interval %d %d`?", n, k)
	}
	return k, n, err
}
