package crypt

import (
	"crypto"
	_ "crypto/md5" // Each of these is a value of Salt's hash_type.
	_ "crypto/sha1"
	_ "crypto/sha256"
	_ "crypto/sha512"
	"fmt"
	"strings"
)

// HashType returns the hash that Salt's hash_type option names.
func HashType(name string) (crypto.Hash, error) {
	switch name {
	case "md5":
		return crypto.MD5, nil
	case "sha1":
		return crypto.SHA1, nil
	case "sha224":
		return crypto.SHA224, nil
	case "sha256":
		return crypto.SHA256, nil
	case "sha384":
		return crypto.SHA384, nil
	case "sha512":
		return crypto.SHA512, nil
	}
	return 0, fmt.Errorf("unknown hash_type %q: use md5, sha1, sha224, sha256, sha384 or sha512", name)
}

// Fingerprint is what salt-key prints for a PEM key: a hash of its inner lines.
func Fingerprint(key string, hash crypto.Hash) string {
	lines := strings.SplitAfter(CleanKey(key), "\n")
	if len(lines) > 2 {
		lines = lines[1 : len(lines)-1]
	}
	return strings.ReplaceAll(fmt.Sprintf("% x", digest(hash, []byte(strings.Join(lines, "")))), " ", ":")
}

func digest(hash crypto.Hash, message []byte) []byte {
	h := hash.New()
	h.Write(message)
	return h.Sum(nil)
}
