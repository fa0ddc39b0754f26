//! The OpenAPI description of the hub's routes, made from its table and its types.

use schemars::SchemaGenerator;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use super::hub::{ARTIFACT, EVENTS, ROOT};
use crate::base::model::HubEvent;
use crate::work::hub::{Method, Parameter, VERBS, Verb};

pub fn describe() -> Value {
    let settings = SchemaSettings::draft2020_12().with(|it| it.definitions_path = "/components/schemas".into());
    let mut types = settings.for_serialize().into_generator();
    let mut paths = json!({EVENTS: {"get": event_stream(&mut types)}, ARTIFACT: {"get": download()}});
    for verb in VERBS {
        let method = if verb.method == Method::Get { "get" } else { "post" };
        paths[format!("{ROOT}{}", verb.path)][method] = operation(verb, &mut types);
    }
    let text = json!({"type": "string"});
    let error =
        json!({"type": "object", "required": ["code", "message"], "properties": {"code": text, "message": text}});
    json!({
        "openapi": "3.1.0",
        "info": {"title": "wecrew hub", "version": env!("CARGO_PKG_VERSION")},
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "schemas": types.take_definitions(true),
            "securitySchemes": {
                "token": {"type": "http", "scheme": "bearer", "description": "What `wecrew web --token` prints."},
            },
            "responses": {"Error": {
                "description": "The cause and the remedy.",
                "content": as_json(json!({"type": "object", "required": ["error"], "properties": {"error": error}})),
            }},
        },
    })
}

fn operation(verb: &Verb, types: &mut SchemaGenerator) -> Value {
    let (mut parameters, mut properties, mut required) = (Vec::new(), json!({}), Vec::new());
    for Parameter { name, is_required, schema } in verb.parameters() {
        let is_in_path = verb.path.contains(&format!("{{{name}}}"));
        if is_in_path || verb.method == Method::Get {
            let place = if is_in_path { "path" } else { "query" };
            parameters.push(json!({"name": name, "in": place, "required": is_required, "schema": schema}));
        } else {
            properties[&name] = schema;
            required.extend(is_required.then_some(name));
        }
    }
    let mut operation = json!({
        "operationId": verb.name,
        "summary": verb.summary,
        "parameters": parameters,
        "responses": responses(as_json((verb.result)(types).to_value())),
    });
    if verb.method == Method::Post {
        let body =
            json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false});
        operation["requestBody"] = json!({"required": !required.is_empty(), "content": as_json(body)});
    }
    operation
}

fn event_stream(types: &mut SchemaGenerator) -> Value {
    let optional = |name, place, kind| json!({"name": name, "in": place, "schema": {"type": kind}});
    json!({
        "operationId": "events",
        "summary": "Follow tasks as server-sent events, from after an event's id or else from now.",
        "parameters": [
            optional("after", "query", "integer"),
            optional("taskId", "query", "string"),
            optional("Last-Event-ID", "header", "integer"),
        ],
        "responses": responses(json!({"text/event-stream": {"schema": types.subschema_for::<HubEvent>()}})),
    })
}

fn download() -> Value {
    let text = |name, place| json!({"name": name, "in": place, "required": true, "schema": {"type": "string"}});
    json!({
        "operationId": "download_artifact",
        "summary": "Download one of a task's artifacts as it is now, by its listed path or its path in the workspace.",
        "parameters": [text("taskId", "path"), text("path", "query")],
        "responses": responses(json!({"*/*": {}})),
    })
}

fn responses(content: Value) -> Value {
    json!({"200": {"description": "Done.", "content": content}, "default": {"$ref": "#/components/responses/Error"}})
}

fn as_json(schema: Value) -> Value {
    json!({"application/json": {"schema": schema}})
}
