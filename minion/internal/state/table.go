package state

import (
	"maps"

	"brine/internal/py/pycall"
)

// action does a state's work. With an error, only the outcome's changes count.
type action func(call) (outcome, error)

type function struct {
	// signature lists the arguments besides name and the global ones. Any other fails the state.
	signature pycall.Signature
	run       action
	// react is Salt's mod_watch: it runs if a watched state changed and this one did not.
	react action
}

func functions() map[string]function {
	all := map[string]function{}
	for _, module := range []map[string]function{
		cmdFunctions(),
		fileFunctions(),
		testFunctions(),
	} {
		maps.Copy(all, module)
	}
	return all
}

// Signatures maps each state function to the arguments that it takes besides name.
func Signatures() map[string]pycall.Signature {
	signatures := map[string]pycall.Signature{}
	for name, f := range functions() {
		signatures[name] = f.signature
	}
	return signatures
}

// Reacts reports whether a state module does anything when a watched state changes.
func Reacts(module string) bool { return module == "cmd" || module == "test" }
