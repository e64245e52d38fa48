package tfserver

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"
)

// Provider is a provider whose configuration is the struct C.
type Provider[C any] struct {
	Doc         string
	Configure   func(ctx context.Context, config *C) error
	Resources   map[string]ResourceType
	DataSources map[string]DataSourceType
}

// Serve answers the CLI until it hangs up.
func (p Provider[C]) Serve(address string) error {
	if err := quietLibrary(); err != nil {
		return err
	}
	beginApply := spareTheRuntime()
	return tf6server.Serve(address, func() tfprotov6.ProviderServer { return &server[C]{provider: p, beginApply: beginApply} })
}

// Server returns the provider's side of the protocol.
func (p Provider[C]) Server() tfprotov6.ProviderServer {
	return &server[C]{provider: p, beginApply: func() {}}
}

// server reports every failure as a diagnostic. An error from one of its
// methods would read as a crash of the plugin.
type server[C any] struct {
	unsupported
	provider   Provider[C]
	beginApply func()
}

var (
	capabilities = &tfprotov6.ServerCapabilities{GetProviderSchemaOptional: true, MoveResourceState: true, PlanDestroy: true}

	errUnknownType = errors.New("this provider has no such type")
)

// run turns the warnings and the error of a call into diagnostics.
func run(ctx context.Context, action string, call func(context.Context) error) diagnostics {
	var d diagnostics
	if err := call(context.WithValue(ctx, diagnosticsKey{}, &d)); err != nil {
		d.fail("Cannot "+action, err)
	}
	return d
}

func (s *server[C]) onResource(ctx context.Context, verb, name string, call func(context.Context, ResourceType) error) diagnostics {
	return run(ctx, verb+" "+name, func(ctx context.Context) error {
		resource, ok := s.provider.Resources[name]
		if !ok {
			return errUnknownType
		}
		return call(ctx, resource)
	})
}

func (s *server[C]) GetMetadata(context.Context, *tfprotov6.GetMetadataRequest) (*tfprotov6.GetMetadataResponse, error) {
	resp := &tfprotov6.GetMetadataResponse{ServerCapabilities: capabilities}
	for _, name := range slices.Sorted(maps.Keys(s.provider.Resources)) {
		resp.Resources = append(resp.Resources, tfprotov6.ResourceMetadata{TypeName: name})
	}
	for _, name := range slices.Sorted(maps.Keys(s.provider.DataSources)) {
		resp.DataSources = append(resp.DataSources, tfprotov6.DataSourceMetadata{TypeName: name})
	}
	return resp, nil
}

func (s *server[C]) GetProviderSchema(context.Context, *tfprotov6.GetProviderSchemaRequest) (*tfprotov6.GetProviderSchemaResponse, error) {
	resp := &tfprotov6.GetProviderSchemaResponse{
		ServerCapabilities: capabilities,
		Provider:           &tfprotov6.Schema{Block: schemaOf[C]().describe(s.provider.Doc, false)},
		ResourceSchemas:    map[string]*tfprotov6.Schema{},
		DataSourceSchemas:  map[string]*tfprotov6.Schema{},
	}
	for name, resource := range s.provider.Resources {
		resp.ResourceSchemas[name] = resource.schema()
	}
	for name, source := range s.provider.DataSources {
		resp.DataSourceSchemas[name] = source.schema()
	}
	return resp, nil
}

func (*server[C]) ValidateProviderConfig(_ context.Context, req *tfprotov6.ValidateProviderConfigRequest) (*tfprotov6.ValidateProviderConfigResponse, error) {
	return &tfprotov6.ValidateProviderConfigResponse{PreparedConfig: req.Config}, nil
}

func (s *server[C]) ConfigureProvider(ctx context.Context, req *tfprotov6.ConfigureProviderRequest) (*tfprotov6.ConfigureProviderResponse, error) {
	d := run(ctx, "configure the provider", func(ctx context.Context) error {
		config, err := fromWire[C](req.Config)
		if err != nil {
			return err
		}
		return s.provider.Configure(ctx, config)
	})
	return &tfprotov6.ConfigureProviderResponse{Diagnostics: d}, nil
}

// StopProvider has nothing to do: tf6server cancels the calls under way.
func (*server[C]) StopProvider(context.Context, *tfprotov6.StopProviderRequest) (*tfprotov6.StopProviderResponse, error) {
	return &tfprotov6.StopProviderResponse{}, nil
}

func (s *server[C]) ValidateResourceConfig(ctx context.Context, req *tfprotov6.ValidateResourceConfigRequest) (*tfprotov6.ValidateResourceConfigResponse, error) {
	var found diagnostics
	failed := s.onResource(ctx, "validate", req.TypeName, func(_ context.Context, r ResourceType) error {
		found = r.validate(req.Config)
		return nil
	})
	return &tfprotov6.ValidateResourceConfigResponse{Diagnostics: append(found, failed...)}, nil
}

func (s *server[C]) UpgradeResourceState(ctx context.Context, req *tfprotov6.UpgradeResourceStateRequest) (*tfprotov6.UpgradeResourceStateResponse, error) {
	resp := &tfprotov6.UpgradeResourceStateResponse{}
	resp.Diagnostics = s.onResource(ctx, "load the state of", req.TypeName, func(_ context.Context, r ResourceType) (err error) {
		resp.UpgradedState, err = r.upgrade(req.RawState)
		return err
	})
	return resp, nil
}

// MoveResourceState serves a moved block that leads here from the provider
// that this one replaces.
func (s *server[C]) MoveResourceState(ctx context.Context, req *tfprotov6.MoveResourceStateRequest) (*tfprotov6.MoveResourceStateResponse, error) {
	resp := &tfprotov6.MoveResourceStateResponse{TargetPrivate: req.SourcePrivate}
	resp.Diagnostics = s.onResource(ctx, "move state to", req.TargetTypeName, func(_ context.Context, r ResourceType) (err error) {
		if req.SourceTypeName != req.TargetTypeName {
			return errors.New("it comes from another resource type, " + req.SourceTypeName)
		}
		resp.TargetState, err = r.upgrade(req.SourceState)
		return err
	})
	return resp, nil
}

func (s *server[C]) ReadResource(ctx context.Context, req *tfprotov6.ReadResourceRequest) (*tfprotov6.ReadResourceResponse, error) {
	resp := &tfprotov6.ReadResourceResponse{NewState: req.CurrentState, Private: req.Private}
	resp.Diagnostics = s.onResource(ctx, "read", req.TypeName, func(ctx context.Context, r ResourceType) error {
		return r.read(ctx, req, resp)
	})
	return resp, nil
}

func (s *server[C]) PlanResourceChange(ctx context.Context, req *tfprotov6.PlanResourceChangeRequest) (*tfprotov6.PlanResourceChangeResponse, error) {
	resp := &tfprotov6.PlanResourceChangeResponse{}
	resp.Diagnostics = s.onResource(ctx, "plan", req.TypeName, func(ctx context.Context, r ResourceType) error {
		return r.plan(ctx, req, resp)
	})
	return resp, nil
}

func (s *server[C]) ApplyResourceChange(ctx context.Context, req *tfprotov6.ApplyResourceChangeRequest) (*tfprotov6.ApplyResourceChangeResponse, error) {
	s.beginApply()
	resp := &tfprotov6.ApplyResourceChangeResponse{NewState: req.PriorState, Private: req.PlannedPrivate}
	resp.Diagnostics = s.onResource(ctx, "apply", req.TypeName, func(ctx context.Context, r ResourceType) error {
		return r.apply(ctx, req, resp)
	})
	return resp, nil
}

func (s *server[C]) ImportResourceState(ctx context.Context, req *tfprotov6.ImportResourceStateRequest) (*tfprotov6.ImportResourceStateResponse, error) {
	resp := &tfprotov6.ImportResourceStateResponse{}
	resp.Diagnostics = s.onResource(ctx, "import", req.TypeName, func(ctx context.Context, r ResourceType) error {
		found := &tfprotov6.ImportedResource{TypeName: req.TypeName}
		if err := r.importState(ctx, req.ID, found); err != nil {
			return err
		}
		resp.ImportedResources = append(resp.ImportedResources, found)
		return nil
	})
	return resp, nil
}

func (*server[C]) ValidateDataResourceConfig(context.Context, *tfprotov6.ValidateDataResourceConfigRequest) (*tfprotov6.ValidateDataResourceConfigResponse, error) {
	return &tfprotov6.ValidateDataResourceConfigResponse{}, nil
}

func (s *server[C]) ReadDataSource(ctx context.Context, req *tfprotov6.ReadDataSourceRequest) (*tfprotov6.ReadDataSourceResponse, error) {
	resp := &tfprotov6.ReadDataSourceResponse{}
	resp.Diagnostics = run(ctx, "read "+req.TypeName, func(ctx context.Context) (err error) {
		source, ok := s.provider.DataSources[req.TypeName]
		if !ok {
			return errUnknownType
		}
		resp.State, err = source.read(ctx, req.Config)
		return err
	})
	return resp, nil
}
