package nowcast

import (
	"math"
	"slices"
)

// A regression is weighted least squares that forgets, pulled toward prior
// weights. Unlike the recursive form it stays stable on inputs that never vary.
type regression struct {
	weights, prior []float64
	ridge          float64
	// gram and moments are the normal equations. gram and its Cholesky factor are lower triangles.
	gram, factor [][]float64
	moments      []float64
}

func newRegression(prior []float64, ridge float64) regression {
	n := len(prior)
	return regression{
		weights: slices.Clone(prior), prior: prior, ridge: ridge,
		gram: triangle(n), factor: triangle(n), moments: make([]float64, n),
	}
}

func (r *regression) predict(inputs []float64) float64 { return dot(r.weights, inputs) }

// add records an example. The weights change at the next solve.
func (r *regression) add(inputs []float64, target, weight float64) {
	for i, row := range r.gram {
		scaled := weight * inputs[i]
		r.moments[i] += scaled * target
		for j, input := range inputs[:len(row)] {
			row[j] += scaled * input
		}
	}
}

// solve refits the weights, and then fades the examples so far to the share keep.
func (r *regression) solve(keep float64) {
	for i, row := range r.factor {
		for j := range i {
			row[j] = (r.gram[i][j] - dot(row[:j], r.factor[j])) / r.factor[j][j]
		}
		row[i] = math.Sqrt(max(0, r.gram[i][i]-dot(row[:i], row)) + r.ridge)
		r.weights[i] = (r.moments[i] + r.ridge*r.prior[i] - dot(row[:i], r.weights)) / row[i]
	}
	for i, row := range slices.Backward(r.factor) {
		r.weights[i] /= row[i]
		for j := range i {
			r.weights[j] -= row[j] * r.weights[i]
		}
	}
	for i, row := range r.gram {
		r.moments[i] *= keep
		for j := range row {
			row[j] *= keep
		}
	}
}

func triangle(n int) [][]float64 {
	rows := make([][]float64, n)
	for i := range rows {
		rows[i] = make([]float64, i+1)
	}
	return rows
}

// dot uses as much of b as a is long.
func dot(a, b []float64) (sum float64) {
	b = b[:len(a)]
	for i, x := range a {
		sum += x * b[i]
	}
	return sum
}
