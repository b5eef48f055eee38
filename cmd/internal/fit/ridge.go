package main

import (
	"strconv"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/fumbleprof/fumble/internal/judge/local"
)

// penalty did best in cross-validation on the tuning rows, with the rows of one claim kept together.
const penalty = 0.3 * local.Features

// ridge fits ±1 to standardised features, and returns the head for the features as they come.
func ridge(examples []*example, isYes func(*example) bool) local.Head {
	n := len(examples)
	x, y := mat.NewDense(n, local.Features, nil), make([]float64, n)
	for i, e := range examples {
		for j, value := range e.vector {
			x.Set(i, j, float64(value))
		}
		y[i] = map[bool]float64{true: 1, false: -1}[isYes(e)]
	}
	means, deviations := make([]float64, local.Features), make([]float64, local.Features)
	for j := range means {
		means[j], deviations[j] = stat.MeanStdDev(mat.Col(nil, j, x), nil)
	}
	x.Apply(func(_, j int, value float64) float64 { return (value - means[j]) / deviations[j] }, x)

	var gram mat.SymDense
	gram.SymOuterK(1, x.T())
	for j := range means {
		gram.SetSym(j, j, gram.At(j, j)+penalty)
	}
	var factors mat.Cholesky
	var moments, weights mat.VecDense
	moments.MulVec(x.T(), mat.NewVecDense(n, y))
	if !factors.Factorize(&gram) || factors.SolveVecTo(&weights, &moments) != nil {
		panic("a penalised Gram matrix is positive definite")
	}
	head, bias := local.Head{}, stat.Mean(y, nil)
	for j := range means {
		weight := rounded(weights.AtVec(j) / deviations[j])
		head.Weights, bias = append(head.Weights, float32(weight)), bias-weight*means[j]
	}
	head.Bias = float32(bias)
	return head
}

// rounded keeps four digits, which halves the file and moves no score by 0.01.
func rounded(x float64) float64 {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', 4, 64), 64)
	return x
}
