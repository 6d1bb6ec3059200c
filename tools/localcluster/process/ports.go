package process

import (
	"errors"
	"math/rand/v2"
	"net"
	"slices"
)

// These lie below the ports that systems give to outgoing connections, which
// could otherwise take a server's port while it is down.
const (
	lowestPort  = 20000
	highestPort = 32000
	portDraws   = 1000
)

var loopback = net.IPv4(127, 0, 0, 1)

// ports are TCP ports set aside for a server. Each is claimed by holding the
// UDP port of the same number: a lock that every local cluster on the machine
// respects, that leaves the TCP port free, and that ends with its holder.
type ports []*net.UDPConn

func reservePorts(n int) (ports, error) {
	var held ports
	for draws := 0; len(held) < n; draws++ {
		if draws == portDraws {
			held.release()
			return nil, errors.New("found no free port on 127.0.0.1")
		}
		claim, err := net.ListenUDP("udp", &net.UDPAddr{IP: loopback, Port: lowestPort + rand.IntN(highestPort-lowestPort)})
		switch {
		case err != nil:
		case taken(claim):
			claim.Close()
		default:
			held = append(held, claim)
		}
	}
	return held, nil
}

func (p ports) addrs() []string {
	addrs := make([]string, len(p))
	for i, claim := range p {
		addrs[i] = claim.LocalAddr().String()
	}
	return addrs
}

// anyTaken reports whether something listens on one of the ports.
func (p ports) anyTaken() bool { return slices.ContainsFunc(p, taken) }

func (p ports) release() {
	for _, claim := range p {
		claim.Close()
	}
}

func taken(claim *net.UDPConn) bool {
	listener, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(claim.LocalAddr().(*net.UDPAddr).AddrPort()))
	if err != nil {
		return true
	}
	listener.Close()
	return false
}
