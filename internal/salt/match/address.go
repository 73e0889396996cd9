package match

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"net/netip"
	"strconv"
	"strings"

	"brine/internal/py/value"
)

func addressTest(text string) (test, error) {
	network, err := parseNetwork(text)
	if err != nil {
		return nil, err
	}
	grain := "ipv6"
	if network.Addr().Is4() {
		grain = "ipv4"
	}
	return func(m Minion) (bool, error) {
		addresses := m.Grains.List(grain)
		if single := m.Grains.Text(grain); single != "" {
			addresses = []any{single}
		}
		for _, item := range addresses {
			if address, err := netip.ParseAddr(value.Str(item)); err == nil && network.Contains(address.WithZone("")) {
				return true, nil
			}
		}
		return false, nil
	}, nil
}

// parseNetwork takes an address, alone or with a prefix length or netmask.
func parseNetwork(text string) (netip.Prefix, error) {
	host, length, masked := strings.Cut(text, "/")
	address, err := netip.ParseAddr(host)
	if err != nil {
		return netip.Prefix{}, fmt.Errorf("%q is not an IP address or network", text)
	}
	if !masked {
		return netip.PrefixFrom(address, address.BitLen()), nil
	}
	network := netip.PrefixFrom(address, prefixLength(length))
	if !network.IsValid() {
		return network, fmt.Errorf("%q has no valid prefix length or netmask", text)
	}
	if network != network.Masked() {
		return network, fmt.Errorf("%q has host bits set; the network is %s", text, network.Masked())
	}
	return network, nil
}

func prefixLength(text string) int {
	if n, err := strconv.ParseUint(text, 10, 8); err == nil {
		return int(n)
	}
	address, err := netip.ParseAddr(text)
	if err != nil || !address.Is4() {
		return -1
	}
	netmask := binary.BigEndian.Uint32(address.AsSlice())
	for _, mask := range []uint32{netmask, ^netmask} {
		if ones := bits.LeadingZeros32(^mask); ones == bits.OnesCount32(mask) {
			return ones
		}
	}
	return -1
}
