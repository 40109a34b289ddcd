// ask_perfetto.js FOLDER TRACE SQL...: loads a trace into Perfetto's trace processor, whose
// WebAssembly build is in FOLDER, and prints the rows of each query. A query gives one text column.
"use strict";
const fs = require("fs");
const vm = require("vm");

const [folder, trace, ...queries] = process.argv.slice(2);

// The numbers are those of trace_processor.proto.
const STREAM_MESSAGE = 1;
const RPC = { request: 2, fatalError: 5, data: 101, query: 103, appended: 201, answer: 203 };
const METHOD = { append: 1, finish: 2, query: 3 };
const QUERY_SQL = 1, RESULT_ERROR = 2, RESULT_BATCH = 3, BATCH_STRINGS = 5;

function varint(value) {
	return value < 128 ? [value] : [value % 128 + 128, ...varint(Math.floor(value / 128))];
}

function field(number, bytes) {
	return Buffer.concat([Buffer.from([...varint(number * 8 + 2), ...varint(bytes.length)]), bytes]);
}

// The contents of every field NUMBER that holds bytes.
function contents(messages, number) {
	const found = [];
	for (const bytes of messages) {
		let at = 0;
		const next = () => (bytes[at++] < 128 ? bytes[at - 1] : bytes[at - 1] - 128 + 128 * next());
		while (at < bytes.length) {
			const key = next(), value = next();
			if (key === number * 8 + 2)
				found.push(bytes.subarray(at, at + value));
			if (key % 8 === 2)
				at += value;
		}
	}
	return found;
}

function failOn(errors) {
	if (errors.some(error => error.length))
		throw new Error(errors.join("\n"));
}

// The bundle expects to be a web worker, and takes a port to talk on.
async function startEngine() {
	const replies = [];
	const port = { postMessage: bytes => replies.push(Buffer.from(bytes)) };

	globalThis.self = Object.assign(globalThis, { location: { href: "" }, importScripts() {} });
	globalThis.XMLHttpRequest = class {
		response = fs.readFileSync(`${folder}/trace_processor.wasm`);
		open() {}
		send() {}
	};
	vm.runInThisContext(fs.readFileSync(`${folder}/engine_bundle.js`, "utf8"));
	self.onmessage({ data: port });
	await new Promise(setImmediate);
	return call;

	function call(method, argument = Buffer.alloc(0)) {
		const head = Buffer.from([RPC.request * 8, method]);

		port.onmessage({ data: field(STREAM_MESSAGE, Buffer.concat([head, argument])) });
		const messages = contents([Buffer.concat(replies.splice(0))], STREAM_MESSAGE);
		failOn(contents(messages, RPC.fatalError));
		return messages;
	}
}

startEngine().then(call => {
	const appended = call(METHOD.append, field(RPC.data, fs.readFileSync(trace)));

	failOn(contents(contents(appended, RPC.appended), RESULT_ERROR));
	call(METHOD.finish);
	for (const sql of queries) {
		const request = field(RPC.query, field(QUERY_SQL, Buffer.from(sql)));
		const answers = contents(call(METHOD.query, request), RPC.answer);

		failOn(contents(answers, RESULT_ERROR));
		for (const rows of contents(contents(answers, RESULT_BATCH), BATCH_STRINGS))
			process.stdout.write(rows.toString().replaceAll("\0", "\n"));
	}
});
