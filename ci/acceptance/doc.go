// Package acceptance tests brine as its users meet it: the built binary, run on
// scenario files, judged by its exit status and what it prints.
package acceptance
