//go:build !linux

package rlimit

import "errors"

// Get needs Linux.
func Get(int, Resource) (uint64, error) { return 0, errors.ErrUnsupported }

// Set needs Linux.
func Set(int, Resource, uint64) (uint64, error) { return 0, errors.ErrUnsupported }
