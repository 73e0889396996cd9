package managed

import (
	"cmp"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"path/filepath"
	"time"

	"brine/internal/py/value"
	"brine/internal/salt/realsalt"
	"brine/internal/wire/crypt"
)

// certificateSlack keeps certificates valid under a fault of the clock.
const certificateSlack = 50 * 365 * 24 * time.Hour

// authority signs a run's certificates. Its key is never stored.
type authority struct {
	dir  string
	root *x509.Certificate
	key  *rsa.PrivateKey
}

// secure gives the masters' options an ssl, and returns that of the minions.
func (d *deployment) secure(options *value.Map) (forMinions map[string]string, err error) {
	a := &authority{dir: filepath.Join(d.dir, "tls")}
	if err := a.issue("ca", &x509.Certificate{IsCA: true, KeyUsage: x509.KeyUsageCertSign}); err != nil {
		return nil, err
	}
	// Proxies show the masters' certificate at their own addresses.
	var addresses []net.IP
	for lane := range laneFirstGroup + len(d.order.Scenario.Minions) {
		for index := range d.order.Scenario.Master.Count {
			addresses = append(addresses, net.ParseIP(loopback(lane, index)))
		}
	}
	for index := range d.order.Scenario.Minions {
		addresses = append(addresses, net.ParseIP(loopback(0, firstSyndicHost+index)))
	}
	const usage = x509.KeyUsageDigitalSignature | x509.KeyUsageKeyEncipherment
	options.Set("ssl", value.From(a.files("master")).(*value.Map).Set("cert_reqs", "CERT_REQUIRED"))
	return a.files("minion"), cmp.Or(
		a.issue("master", &x509.Certificate{KeyUsage: usage, IPAddresses: addresses}),
		a.issue("minion", &x509.Certificate{KeyUsage: usage}))
}

func (a *authority) files(name string) map[string]string {
	return map[string]string{"certfile": filepath.Join(a.dir, name+".crt"), "keyfile": filepath.Join(a.dir, name+".key"), "ca_certs": filepath.Join(a.dir, "ca.crt")}
}

// issue makes the authority's own certificate first.
func (a *authority) issue(name string, template *x509.Certificate) error {
	key, err := rsa.GenerateKey(rand.Reader, crypt.KeyBits)
	if err != nil {
		return err
	}
	template.Subject, template.BasicConstraintsValid = pkix.Name{CommonName: "brine-" + name}, true
	template.NotBefore, template.NotAfter = time.Now().Add(-certificateSlack), time.Now().Add(certificateSlack)
	signed, err := x509.CreateCertificate(rand.Reader, template, cmp.Or(a.root, template), &key.PublicKey, cmp.Or(a.key, key))
	if err != nil {
		return err
	}
	files := map[string][]byte{name + ".crt": pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})}
	if a.root == nil {
		a.key = key
		a.root, err = x509.ParseCertificate(signed)
	} else {
		files[name+".key"] = pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})
	}
	return cmp.Or(err, realsalt.WriteTree(a.dir, files))
}
