package proc

import "testing"

func TestAnEstimateOfAStillProcessIsItsMeasure(t *testing.T) {
	tree, err := Start(Spec{Argv: []string{"sleep", "600"}})
	if err != nil {
		t.Fatal(err)
	}
	defer tree.Kill()
	var estimator Estimator
	measured, _ := estimator.Measure(tree, false)
	estimated, err := estimator.Measure(tree, false)
	if err != nil || len(measured) != 1 || len(estimated) != 1 {
		t.Fatalf("got %v and %v, with %v", measured, estimated, err)
	}
	if m, e := measured[0], estimated[0]; e.Memory-m.Memory != e.resident-m.resident || e.Descriptors < 3 {
		t.Errorf("measured %+v, and estimated %+v", m, e)
	}
}
