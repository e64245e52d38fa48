package main

import (
	"context"
	"io"
	"net"
	"sync/atomic"
	"time"

	"holdfast/internal/wire"
)

// relay stands between a provider and libvirtd, to count calls and to add latency.
type relay struct {
	listener net.Listener
	calls    atomic.Int64
	// roundTrip is added to each call, in nanoseconds.
	roundTrip atomic.Int64
	// alarm, if there is one, is put off by each call.
	alarm atomic.Pointer[time.Timer]
}

func startRelay(ctx context.Context, socket, daemon string) (*relay, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "unix", socket)
	if err != nil {
		return nil, err
	}
	r := &relay{listener: listener}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go r.serve(ctx, client, daemon)
		}
	}()
	return r, nil
}

// packet is on its way to the daemon. Packets travel side by side, as on a wire.
type packet struct {
	bytes []byte
	due   time.Time
}

func (r *relay) serve(ctx context.Context, client net.Conn, socket string) {
	defer client.Close()
	daemon, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	if err != nil {
		return
	}
	defer daemon.Close()
	go func() { _, _ = io.Copy(client, daemon) }()

	travelling := make(chan packet, 64)
	go func() {
		defer close(travelling)
		for {
			bytes, err := wire.Read(client)
			if err != nil {
				return
			}
			if bytes.Kind() == wire.Call {
				r.calls.Add(1)
				if alarm := r.alarm.Load(); alarm != nil {
					alarm.Reset(stall)
				}
			}
			travelling <- packet{bytes, time.Now().Add(time.Duration(r.roundTrip.Load()))}
		}
	}()
	for p := range travelling {
		time.Sleep(time.Until(p.due))
		_, _ = daemon.Write(p.bytes) // The client learns of a failure by the missing reply.
	}
}
