package access

import (
	"path"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	health "google.golang.org/grpc/health/grpc_health_v1"
	reflection "google.golang.org/grpc/reflection/grpc_reflection_v1"
	alpha "google.golang.org/grpc/reflection/grpc_reflection_v1alpha"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/reflect/protoreflect"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
)

// Two roles stand outside the ladder, and no named token can have them.
const (
	// Public needs no token.
	Public pb.Role = -1
	// Service is the dispatchers' and executors'.
	Service pb.Role = -2

	viewer   = pb.Role_ROLE_VIEWER
	backend  = pb.Role_ROLE_BACKEND
	operator = pb.Role_ROLE_OPERATOR
	admin    = pb.Role_ROLE_ADMIN
)

// Scoping is what an RPC does for a token that is limited to accounts.
// Whichever it is, no request or reply passes that names another account.
type Scoping int

const (
	// Whole concerns the whole installation, and is refused.
	Whole Scoping = iota
	// Named needs a request that names an account.
	Named
	// Narrowed acts as if there were no other accounts.
	Narrowed
	// Shared reads what belongs to no account.
	Shared
)

// Rule is who may call an RPC.
type Rule struct {
	Role    pb.Role
	Scoping Scoping
	// Target puts the RPC in the audit log. It is the field, of the request or else the reply, that says what was changed.
	Target protoreflect.Name
}

// Rules has every RPC. One that is missing is refused to everyone.
var Rules = map[string]Rule{
	pb.AccessService_GetCaller_FullMethodName:        {viewer, Shared, ""},
	pb.AccessService_CreateToken_FullMethodName:      {admin, Whole, "id"},
	pb.AccessService_GetToken_FullMethodName:         {admin, Whole, ""},
	pb.AccessService_ListTokens_FullMethodName:       {admin, Whole, ""},
	pb.AccessService_RevokeToken_FullMethodName:      {admin, Whole, "id"},
	pb.AccessService_ListAuditEntries_FullMethodName: {admin, Whole, ""},

	pb.AccountService_ListConnectors_FullMethodName:             {viewer, Shared, ""},
	pb.AccountService_GetCarrierAccount_FullMethodName:          {viewer, Named, ""},
	pb.AccountService_ListCarrierAccounts_FullMethodName:        {viewer, Narrowed, ""},
	pb.AccountService_CreateCarrierAccount_FullMethodName:       {operator, Whole, "id"},
	pb.AccountService_UpdateCarrierAccount_FullMethodName:       {operator, Named, "id"},
	pb.AccountService_DeleteCarrierAccount_FullMethodName:       {operator, Named, "id"},
	pb.AccountService_TestCarrierAccount_FullMethodName:         {operator, Named, ""},
	pb.AccountService_GetPollingCarrierParams_FullMethodName:    {viewer, Named, ""},
	pb.AccountService_ListPollingCarrierParams_FullMethodName:   {viewer, Narrowed, ""},
	pb.AccountService_UpdatePollingCarrierParams_FullMethodName: {operator, Named, "account"},
	pb.AccountService_AcquirePermit_FullMethodName:              {backend, Named, ""},
	pb.AccountService_ReleasePermit_FullMethodName:              {backend, Named, ""},

	pb.AlertService_GetAlert_FullMethodName:          {viewer, Narrowed, ""},
	pb.AlertService_ListAlerts_FullMethodName:        {viewer, Narrowed, ""},
	pb.AlertService_SummarizeAlerts_FullMethodName:   {viewer, Narrowed, ""},
	pb.AlertService_HandleAlert_FullMethodName:       {operator, Narrowed, "id"},
	pb.AlertService_BatchHandleAlerts_FullMethodName: {operator, Narrowed, "account"},

	pb.CardService_GetCard_FullMethodName:          {viewer, Narrowed, ""},
	pb.CardService_ListCards_FullMethodName:        {viewer, Narrowed, ""},
	pb.CardService_GetPollingState_FullMethodName:  {viewer, Narrowed, ""},
	pb.CardService_BatchUpsertCards_FullMethodName: {backend, Narrowed, "account"},
	pb.CardService_UpdateCard_FullMethodName:       {backend, Narrowed, "iccid"},
	pb.CardService_DeleteCard_FullMethodName:       {backend, Narrowed, "iccid"},

	pb.CheckService_RequestCheck_FullMethodName:     {backend, Narrowed, ""},
	pb.CheckService_TriggerChecks_FullMethodName:    {backend, Narrowed, "id"},
	pb.CheckService_GetCheckScene_FullMethodName:    {viewer, Shared, ""},
	pb.CheckService_ListCheckScenes_FullMethodName:  {viewer, Shared, ""},
	pb.CheckService_CreateCheckScene_FullMethodName: {operator, Whole, "scene"},
	pb.CheckService_UpdateCheckScene_FullMethodName: {operator, Whole, "scene"},
	pb.CheckService_DeleteCheckScene_FullMethodName: {operator, Whole, "scene"},

	pb.CommandService_GetCommand_FullMethodName:       {viewer, Narrowed, ""},
	pb.CommandService_ListCommands_FullMethodName:     {viewer, Narrowed, ""},
	pb.CommandService_StopCard_FullMethodName:         {backend, Narrowed, "iccid"},
	pb.CommandService_ResumeCard_FullMethodName:       {backend, Narrowed, "iccid"},
	pb.CommandService_BatchStopCards_FullMethodName:   {backend, Narrowed, "id"},
	pb.CommandService_BatchResumeCards_FullMethodName: {backend, Narrowed, "id"},
	pb.CommandService_CancelCommand_FullMethodName:    {backend, Narrowed, "iccid"},

	pb.JobService_GetJob_FullMethodName:    {viewer, Narrowed, ""},
	pb.JobService_ListJobs_FullMethodName:  {viewer, Narrowed, ""},
	pb.JobService_CancelJob_FullMethodName: {backend, Narrowed, "id"},

	pb.EventService_ListEvents_FullMethodName:  {viewer, Narrowed, ""},
	pb.EventService_WatchEvents_FullMethodName: {backend, Narrowed, ""},

	pb.PollingConfigService_GetPollingConfig_FullMethodName:     {viewer, Narrowed, ""},
	pb.PollingConfigService_ListPollingConfigs_FullMethodName:   {viewer, Narrowed, ""},
	pb.PollingConfigService_PreviewPollingConfig_FullMethodName: {viewer, Narrowed, ""},
	pb.PollingConfigService_CreatePollingConfig_FullMethodName:  {operator, Named, "id"},
	pb.PollingConfigService_UpdatePollingConfig_FullMethodName:  {operator, Narrowed, "id"},
	pb.PollingConfigService_DeletePollingConfig_FullMethodName:  {operator, Narrowed, "id"},

	pb.StatsService_GetPollingStats_FullMethodName:     {viewer, Narrowed, ""},
	pb.HistoryService_GetPollingHistory_FullMethodName: {viewer, Named, ""},
	pb.DoctorService_Diagnose_FullMethodName:           {viewer, Whole, ""},

	pb.SystemService_GetSystemConfig_FullMethodName:   {viewer, Shared, ""},
	pb.SystemService_ListSystemConfigs_FullMethodName: {viewer, Shared, ""},
	pb.SystemService_SetSystemConfig_FullMethodName:   {admin, Whole, "key"},
	pb.SystemService_ResetSystemConfig_FullMethodName: {admin, Whole, "key"},

	pb.TransferService_ExportCards_FullMethodName:  {viewer, Narrowed, ""},
	pb.TransferService_ExportAlerts_FullMethodName: {viewer, Narrowed, ""},
	pb.TransferService_ImportCards_FullMethodName:  {backend, Named, "account"},

	pb.WebhookService_GetWebhook_FullMethodName:    {admin, Whole, ""},
	pb.WebhookService_ListWebhooks_FullMethodName:  {admin, Whole, ""},
	pb.WebhookService_CreateWebhook_FullMethodName: {admin, Whole, "id"},
	pb.WebhookService_UpdateWebhook_FullMethodName: {admin, Whole, "id"},
	pb.WebhookService_DeleteWebhook_FullMethodName: {admin, Whole, "id"},

	pb.InternalService_WatchConfig_FullMethodName: {Service, Whole, ""},

	reflection.ServerReflection_ServerReflectionInfo_FullMethodName: {viewer, Shared, ""},
	alpha.ServerReflection_ServerReflectionInfo_FullMethodName:      {viewer, Shared, ""},

	health.Health_Check_FullMethodName: {Public, Shared, ""},
	health.Health_List_FullMethodName:  {Public, Shared, ""},
	health.Health_Watch_FullMethodName: {Public, Shared, ""},
}

var (
	errNoRule   = status.Error(codes.PermissionDenied, "no role may make this call")
	errInternal = status.Error(codes.PermissionDenied, "the service token is for the internal API, and the internal API for it alone")
	errWhole    = status.Error(codes.PermissionDenied, "this call concerns the whole installation, and the token is limited to accounts")
)

// May refuses an RPC that is not the caller's to make.
func (c Caller) May(method string) error {
	switch rule := Rules[method]; {
	case rule.Role == pb.Role_ROLE_UNSPECIFIED:
		return errNoRule
	case (rule.Role == Service) != (c.Role == Service):
		return errInternal
	case c.Role < rule.Role:
		return status.Errorf(codes.PermissionDenied, "%s needs the role %s, and the token has %s", path.Base(method), roleName(rule.Role), roleName(c.Role))
	case c.Scope.Limited() && rule.Scoping == Whole:
		return errWhole
	}
	return nil
}

func roleName(role pb.Role) string {
	return strings.ToLower(strings.TrimPrefix(role.String(), "ROLE_"))
}

// Methods are the short names of simpoll's RPCs that the caller may make.
func (c Caller) Methods() (names []string) {
	for method := range Rules {
		if strings.HasPrefix(method, "/simpoll.") && c.May(method) == nil {
			names = append(names, path.Base(method))
		}
	}
	slices.Sort(names)
	return names
}
