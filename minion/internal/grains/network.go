package grains

import (
	"cmp"
	"net"
	"slices"

	"brine/internal/py/value"
)

func network() *value.Map {
	hardware, both, only4, only6 := value.NewMap(), value.NewMap(), value.NewMap(), value.NewMap()
	var all4, all6 []string
	// A host that hides its interfaces has none, as far as grains go.
	interfaces, _ := net.Interfaces()
	for _, card := range interfaces {
		v4, v6 := addresses(card)
		hardware.Set(card.Name, cmp.Or(card.HardwareAddr.String(), "00:00:00:00:00:00"))
		both.Set(card.Name, slices.Concat(v4, v6))
		only4.Set(card.Name, v4)
		only6.Set(card.Name, v6)
		all4, all6 = append(all4, v4...), append(all6, v6...)
	}
	return value.NewMap(
		"hwaddr_interfaces", hardware, "ip_interfaces", both, "ip4_interfaces", only4, "ip6_interfaces", only6,
		"ipv4", inOrder(all4), "ipv6", inOrder(all6),
	)
}

func addresses(card net.Interface) (v4, v6 []string) {
	assigned, _ := card.Addrs()
	for _, address := range assigned {
		switch subnet, ok := address.(*net.IPNet); {
		case !ok:
		case subnet.IP.To4() != nil:
			v4 = append(v4, subnet.IP.String())
		default:
			v6 = append(v6, subnet.IP.String())
		}
	}
	return v4, v6
}

func inOrder(addresses []string) []string {
	slices.SortFunc(addresses, func(a, b string) int { return slices.Compare(net.ParseIP(a), net.ParseIP(b)) })
	return slices.Compact(addresses)
}
