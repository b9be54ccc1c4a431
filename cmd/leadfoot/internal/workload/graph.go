package workload

import (
	"errors"
	"math/rand/v2"
)

type node struct {
	left, right *node
	value, size int64
}

// graph keeps a complete binary tree of 16 MB. A step copies one of its small
// subtrees and sums both. Shuffling the links makes every pointer that the
// collector follows a likely cache miss.
func graph(shuffle bool) func(*rand.Rand) error {
	const count, copied = 1<<19 - 1, 1<<11 - 1
	nodes := make([]*node, count)
	for i := range nodes {
		nodes[i] = &node{value: int64(i)}
	}
	if shuffle {
		rand.New(rand.NewPCG(2, 2)).Shuffle(count, func(i, j int) { nodes[i], nodes[j] = nodes[j], nodes[i] })
	}
	root := link(nodes)
	return func(r *rand.Rand) error {
		n := root
		for n.size > copied {
			n = [...]*node{n.left, n.right}[r.IntN(2)]
		}
		if n.clone().sum() != n.sum() {
			return errors.New("a copy of a tree differs from it")
		}
		return nil
	}
}

// link makes a tree whose pre-order is that of nodes.
func link(nodes []*node) *node {
	if len(nodes) == 0 {
		return nil
	}
	n, half := nodes[0], 1+len(nodes)/2
	n.left, n.right, n.size = link(nodes[1:half]), link(nodes[half:]), int64(len(nodes))
	return n
}

func (n *node) clone() *node {
	if n == nil {
		return nil
	}
	return &node{n.left.clone(), n.right.clone(), n.value, n.size}
}

func (n *node) sum() int64 {
	if n == nil {
		return 0
	}
	return n.value + n.left.sum() + n.right.sum()
}
