const { collection_id, field_id, value } = input;
const filters = [{ field_id, operator: "equals", value }];
const documents = await all("documents_query", { collection_id, filters, limit: 500 });
// Nothing is undone after an error, so a job that is too large must stop before its first write.
if (documents.length > 100) throw new Error(`${documents.length} documents match, which is over 100`);
for (const { id } of documents) await call("documents_trash", { document_id: id });
return { trashed: documents.map(({ id, name }) => ({ id, name })) };
