package card

import (
	"encoding/binary"
	"errors"
	"time"
)

// A packed card starts with the part that Lua reads: a count of places, then for
// each a band byte and a 48-bit little-endian score. The rest is varints, with
// each time a difference from the one before, and empty parts left out.

const placeSize = 7

var errCorrupt = errors.New("corrupt packed card")

// Pack appends the card, without its ICCID, to buf.
func (c *Card) Pack(buf []byte) []byte {
	countAt := len(buf)
	buf = append(buf, 0)
	for _, place := range c.Places {
		if !place.Due.IsZero() {
			buf[countAt]++
			buf = binary.LittleEndian.AppendUint64(buf, uint64(place.Score())<<8|uint64(place.Band))
			buf = buf[:len(buf)-1]
		}
	}
	p := packer{out: buf, writing: true, clock: c.Places.origin()}
	p.card(c)
	return p.out
}

// Unpack is the inverse of Pack.
func Unpack(iccid, packed string) (*Card, error) {
	c := &Card{}
	return c, c.Unpack(iccid, packed)
}

// Unpack overwrites c. A card is large, so hot paths use one again and again.
func (c *Card) Unpack(iccid, packed string) error {
	if packed == "" || len(packed) < 1+placeSize*int(packed[0]) {
		return errCorrupt
	}
	*c = Card{ICCID: iccid}
	rest := packed[1:]
	for range packed[0] {
		var entry [8]byte
		copy(entry[1:], rest[:placeSize])
		band := Band(entry[1])
		c.Places[band.Lane()] = PlaceAt(band, int64(binary.LittleEndian.Uint64(entry[:]))>>16)
		rest = rest[placeSize:]
	}
	p := packer{in: rest, clock: c.Places.origin()}
	if p.card(c); p.corrupt {
		return errCorrupt
	}
	return nil
}

// origin is a time near the card's others, from which to count them.
func (p *Places) origin() int64 {
	if normal := p[NormalLane]; !normal.Due.IsZero() {
		return normal.Score() * 1000
	}
	return 0
}

// A packer walks a card's fields in one order, writing or reading them.
type packer struct {
	writing bool
	out     []byte
	in      string
	corrupt bool
	clock   int64
}

func (p *packer) card(c *Card) {
	var (
		limited    = c.UsageLimit != 0 || c.BytesPerHour != 0
		failing    = !c.RefusedAt.IsZero()
		wanted     = c.Wants != [NumChecks]Want{}
		commanded  = c.Command != Command{}
		controlled = c.Control != Control{}
	)
	for i := range c.Attempts {
		failing = failing || c.Attempts[i].Failure.Happened()
	}
	p.flags(&c.Disabled, &c.Arriving, &limited, &failing, &wanted, &commanded, &controlled)
	number(p, &c.Revision)
	age := c.Revision - c.Born
	number(p, &age)
	c.Born = c.Revision - age
	p.digits(&c.MSISDN)
	p.text(&c.Category)
	for i := range c.Attempts {
		p.time(&c.Attempts[i].StartedAt)
		p.time(&c.Attempts[i].ReadAt)
	}
	p.values(&c.Values)
	if limited {
		number(p, &c.UsageLimit)
		number(p, &c.BytesPerHour)
	}
	if failing {
		p.time(&c.RefusedAt)
		for i := range c.Attempts {
			p.failure(&c.Attempts[i].Failure)
		}
	}
	if wanted {
		for i := range c.Wants {
			p.want(&c.Wants[i])
		}
		p.text(&c.Origin)
	}
	if commanded {
		p.command(&c.Command)
	}
	if controlled {
		p.control(&c.Control)
	}
}

func (p *packer) values(v *Values) {
	number(p, &v.Has)
	number(p, &v.Status)
	p.flags(&v.Realname, &v.Package.Total.Known, &v.Package.Remaining.Known)
	number(p, &v.UsedBytes)
	p.time(&v.UsageAsOf)
	if v.Has.Has(CheckPackage) {
		p.text(&v.Package.Name)
		number(p, &v.Package.Total.N)
		number(p, &v.Package.Remaining.N)
		p.time(&v.Package.ExpiresAt)
	}
}

func (p *packer) failure(f *Failure) {
	happened := f.Happened()
	if p.flags(&happened, &f.WholeCall); happened {
		number(p, &f.Count)
		p.time(&f.At)
		p.text(&f.Error)
	}
}

func (p *packer) want(w *Want) {
	p.time(&w.RequestedAt)
	p.time(&w.Since)
	p.time(&w.ConfirmAt)
	p.flags(&w.Bulk)
}

func (p *packer) command(c *Command) {
	p.text(&c.ID)
	number(p, &c.Action)
	p.flags(&c.Bulk, &c.Resend, &c.Look)
	p.time(&c.IssuedAt)
	p.time(&c.Deadline)
	number(p, &c.State)
	number(p, &c.Sends)
	number(p, &c.Answer)
	p.text(&c.Error)
	number(p, &c.Rounds)
	p.time(&c.NextAt)
}

func (p *packer) control(c *Control) {
	p.time(&c.LastSentAt)
	p.time(&c.Unsettled[Stop])
	p.time(&c.Unsettled[Resume])
	number(p, &c.Confirmed)
	p.time(&c.ConfirmedAt)
	p.flags(&c.Drifted)
}

func number[T ~uint8 | ~int | ~int64 | ~uint64](p *packer, n *T) {
	if p.writing {
		p.out = binary.AppendUvarint(p.out, uint64(*n))
		return
	}
	value, size := binary.Uvarint([]byte(p.in[:min(len(p.in), binary.MaxVarintLen64)]))
	if size <= 0 {
		p.corrupt = true
		return
	}
	*n, p.in = T(value), p.in[size:]
}

func (p *packer) flags(flags ...*bool) {
	var bits uint64
	for i, flag := range flags {
		if *flag {
			bits |= 1 << i
		}
	}
	number(p, &bits)
	for i, flag := range flags {
		*flag = bits&(1<<i) != 0
	}
}

func (p *packer) text(s *string) {
	size := uint64(len(*s))
	number(p, &size)
	switch {
	case p.writing:
		p.out = append(p.out, *s...)
	case size > uint64(len(p.in)):
		p.corrupt = true
	default:
		*s, p.in = p.in[:size], p.in[size:]
	}
}

func (p *packer) digits(s *string) {
	squeezed := Squeeze(*s)
	if p.text(&squeezed); !p.writing {
		*s = Unsqueeze(squeezed)
	}
}

// time keeps microseconds. Code 0 is the zero time.
func (p *packer) time(t *time.Time) {
	var code uint64
	if !t.IsZero() {
		delta := t.UnixMicro() - p.clock
		code = uint64(delta<<1^delta>>63) + 1
	}
	if number(p, &code); code != 0 {
		code--
		p.clock += int64(code>>1) ^ -int64(code&1)
		if !p.writing {
			*t = time.UnixMicro(p.clock)
		}
	}
}
