package xmlschema

import (
	"cmp"
	"time"

	"holdfast/internal/check"
	"holdfast/internal/domain"
	"holdfast/internal/frontend"
	tf "holdfast/internal/tfserver"
	"holdfast/internal/virt"
)

type domainModel struct {
	ID        tf.Int    `tf:"id,computed" doc:"The number that libvirt gave the guest when it first ran. Use uuid to refer to the domain."`
	UUID      tf.String `tf:"uuid,computed" doc:"The domain's UUID."`
	Name      tf.String `tf:"name,required,replace" doc:"Name of the domain."`
	Running   tf.Bool   `tf:"running,exact" doc:"Whether the guest runs. If it is left out, a new guest is not started, and an existing one stays as it is."`
	Autostart tf.Bool   `tf:"autostart,exact" doc:"Whether the guest starts with the host."`

	Create          tf.Value[startControls]   `tf:"create,nested,exact" doc:"How the guest is started."`
	Update          tf.Value[updateControls]  `tf:"update,nested,exact" doc:"How an update stops the guest, if it must."`
	Destroy         tf.Value[destroyControls] `tf:"destroy,nested,exact" doc:"How the guest is stopped before its domain is removed. By default the plug is pulled."`
	ShutdownTimeout tf.String                 `tf:"shutdown_timeout,exact" doc:"How long the guest has to shut down, such as 90s, where update and destroy do not say. Defaults to 2m."`
	frontend.Consent
	mirror
}

func (*domainModel) Attributes() []*tf.Attribute { return domainXML.shape().schema }

type startControls struct {
	Paused      tf.Bool `tf:"paused" doc:"Leaves the guest paused."`
	Autodestroy tf.Bool `tf:"autodestroy" doc:"Stops the guest when the apply ends."`
	BypassCache tf.Bool `tf:"bypass_cache" doc:"Avoids the host's file cache when a saved guest resumes."`
	ForceBoot   tf.Bool `tf:"force_boot" doc:"Boots afresh, and discards a managed save."`
	Validate    tf.Bool `tf:"validate" doc:"Refuses a definition that does not fit libvirt's schema."`
	ResetNVRAM  tf.Bool `tf:"reset_nvram" doc:"Makes the NVRAM anew from its template at each start."`
}

type updateControls struct {
	Shutdown tf.Value[shutdownControls] `tf:"shutdown,nested" doc:"The shutdown for running = false, or for a restart that allow_restart allows."`
}

type destroyControls struct {
	Graceful tf.Bool                    `tf:"graceful" doc:"Fails, and does not kill QEMU, if that is slow to end."`
	Shutdown tf.Value[shutdownControls] `tf:"shutdown,nested" doc:"Asks the guest to shut down, and fails if it does not."`
}

type shutdownControls struct {
	Timeout tf.Int `tf:"timeout" doc:"How long the guest has, in seconds. Defaults to shutdown_timeout."`
}

const longestTimeout = 7 * 24 * 60 * 60

func (m *domainModel) shutdownLimit(controls tf.Value[shutdownControls]) time.Duration {
	return cmp.Or(time.Duration(controls.Get().Timeout.Get())*time.Second, check.ParseDuration(m.ShutdownTimeout, frontend.DefaultShutdownTimeout))
}

func (m *domainModel) startOptions() virt.StartOptions {
	c := m.Create.Get()
	return virt.StartOptions{
		Paused: c.Paused.Get(), Autodestroy: c.Autodestroy.Get(), BypassCache: c.BypassCache.Get(),
		ForceBoot: c.ForceBoot.Get(), ResetNVRAM: c.ResetNVRAM.Get(),
	}
}

func (m *domainModel) ending() domain.Ending {
	controls := m.Destroy.Get()
	if controls.Shutdown.IsNull() {
		return domain.Ending{Gently: controls.Graceful.Get()}
	}
	return domain.Ending{Grace: m.shutdownLimit(controls.Shutdown), Patient: true}
}
