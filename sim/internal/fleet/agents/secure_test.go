package agents_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"path/filepath"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"

	"brine/internal/exit"
	"brine/internal/salt/realsalt/salttest"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// selfSigned returns a certificate for loopback that is its own authority, and its key.
func selfSigned() (certificate, key string) {
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true}
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: must(x509.CreateCertificate(rand.Reader, template, template, public, private))})),
		string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(private))}))
}

// operated returns the configuration of a server under an operator, and the credentials of its one user.
func operated() (config, credentials string) {
	operator, system, account, user := must(nkeys.CreateOperator()), must(nkeys.CreateAccount()), must(nkeys.CreateAccount()), must(nkeys.CreateUser())
	systemClaims, claims := jwt.NewAccountClaims(must(system.PublicKey())), jwt.NewAccountClaims(must(account.PublicKey()))
	claims.Limits.MemoryStorage, claims.Limits.Streams, claims.Limits.Consumer = -1, -1, -1
	config = fmt.Sprintf("operator: %q\nsystem_account: %q\nresolver: MEMORY\nresolver_preload: {%[2]q: %q, %q: %q}\n",
		must(jwt.NewOperatorClaims(must(operator.PublicKey())).Encode(operator)),
		systemClaims.Subject, must(systemClaims.Encode(operator)), claims.Subject, must(claims.Encode(operator)))
	return config, string(must(jwt.FormatUserConfig(must(jwt.NewUserClaims(must(user.PublicKey())).Encode(account)), must(user.Seed()))))
}

func TestYourOwnServerWithCredentialsAndMutualTLS(t *testing.T) {
	t.Parallel()
	dir, port := t.TempDir(), salttest.Port(t)
	in := func(name string) string { return filepath.Join(dir, name) }
	certificate, key := selfSigned()
	config, credentials := operated()
	config += fmt.Sprintf("listen: \"127.0.0.1:%d\"\njetstream: {store_dir: %q}\ntls: {cert_file: %q, ca_file: %[3]q, key_file: %q, verify: true, timeout: 60}\nauthorization: {timeout: 60}\n",
		port, dir, in("cert"), in("key"))
	salttest.WriteTree(t, dir, map[string]string{"cert": certificate, "key": key, "creds": credentials, "conf": config})
	options := must(server.ProcessConfigFile(in("conf")))
	options.NoSigs = true
	nats := must(server.NewServer(options))
	nats.Start()
	defer nats.Shutdown()
	if !nats.ReadyForConnections(salttest.Patience) {
		t.Fatal("the server did not start")
	}
	nameless := site{flags: []string{"--nats", fmt.Sprint("tls://127.0.0.1:", port), "--nats-ca", in("cert"), "--nats-cert", in("cert"), "--nats-key", in("key")}}
	exits(t, nameless.start(t, "agent"), exit.CouldNotRun, "Authorization Violation")

	known := site{flags: append(nameless.flags, "--nats-creds", in("creds"))}
	agent := known.start(t, "agent", "--once")
	known.run(t, scenarioFile(t, pings+"checks: [no-lost-return]\n"), "--agents", "1").ends(t, exit.Pass)
	exits(t, agent, exit.Pass, "2 minions")
}
