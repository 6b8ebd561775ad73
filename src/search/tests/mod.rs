mod freshness;
mod queries;
mod text;
