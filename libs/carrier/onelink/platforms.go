package onelink

import (
	"hash/maphash"
	"sync"

	"github.com/simpoll/simpoll/libs/carrier/wire"
)

// platform is which of OneLink's two systems holds a card. Its value is the
// length of that system's status codes.
type platform uint8

const (
	unknownPlatform platform = iota
	ctPlatform
	pbPlatform
)

// maxRemembered bounds the memory of platforms to some tens of megabytes.
const maxRemembered = 2_000_000

var seed = maphash.MakeSeed()

// platforms remembers each card's platform from its latest status.
type platforms struct {
	mu     sync.Mutex
	byCard map[uint64]platform
}

func (p *platforms) learn(iccid string, status wire.Text) {
	if len(status) > int(pbPlatform) {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.byCard == nil || len(p.byCard) >= maxRemembered {
		p.byCard = map[uint64]platform{}
	}
	p.byCard[maphash.String(seed, iccid)] = platform(len(status))
}

func (p *platforms) of(iccid string) platform {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.byCard[maphash.String(seed, iccid)]
}
