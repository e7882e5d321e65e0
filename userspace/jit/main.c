// SPDX-License-Identifier: MIT
/*
 * agxkit-jit compiles the model's hot shaders for the host. The model starts it, and
 * model/jit/protocol.h is what they say. It is a program of its own so that its LLVM never meets
 * the one that Mesa loads. See docs/jit.md.
 */
#include <llvm-c/Analysis.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/Support.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <llvm/Config/llvm-config.h>
#include <unistd.h>
#ifdef __x86_64__
#include <sys/platform/x86.h>
#endif

#include "jit/link.h"
#include "jit/translate.h"

#if LLVM_VERSION_MAJOR >= 18
#define COMBINE "instcombine<no-verify-fixpoint>"
#else
#define COMBINE "instcombine"
#endif

/* The evaluator has done all the inlining and unrolling. */
#define PASSES "function(sroa,early-cse," COMBINE ",adce)"

struct compiler {
	struct jit_layout layout;
	struct evaluator *evaluator;
	LLVMTargetMachineRef machine;
	FILE *log; /* or NULL */
};

/* The model closes the socket when it has no more work. */
static void *receive(void *to, size_t size_B)
{
	if (fread(to, 1, size_B, stdin) != size_B)
		_exit(EXIT_SUCCESS);
	return to;
}

static void reply(struct jit_reply header, const void *bytes)
{
	fwrite(&header, sizeof(header), 1, stdout);
	fwrite(bytes, 1, header.size_B, stdout);
	fflush(stdout);
}

static void reply_failure(const char *reason)
{
	reply((struct jit_reply){ .size_B = strlen(reason) }, reason);
}

static _Noreturn void die(const char *reason)
{
	reply_failure(reason);
	_exit(EXIT_FAILURE);
}

static void run_passes(const struct compiler *c, LLVMModuleRef module, const char *passes)
{
	LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
	LLVMErrorRef error = LLVMRunPasses(module, passes, c->machine, options);

	if (error)
		die(LLVMGetErrorMessage(error));
	LLVMDisposePassBuilderOptions(options);
}

/* Also chooses the size of a part. */
static char *host_features(void)
{
	char *features = LLVMGetHostCPUFeatures();

	part_lanes = 8;
#ifdef __x86_64__
	/* libc's view, so that GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX512F tests the code for AVX2. */
	if (!CPU_FEATURE_ACTIVE(AVX512F))
		return xasprintf("%s,-avx512f", features);
	part_lanes = 16;
#endif
	return features;
}

static LLVMTargetMachineRef host_machine(void)
{
	char *triple = LLVMGetDefaultTargetTriple(), *message;
	LLVMTargetRef target;

	static const char *const options[] = {
		"agxkit-jit",
		/* These lengthen the lives of vectors, of which few fit in the host's registers. */
		"-enable-misched=false", "-disable-machine-sink", "-disable-machine-licm",
		/* These take two fifths of the time, for nothing. */
		"-disable-lsr", "-disable-x86-domain-reassignment"
	};

	LLVMInitializeNativeTarget();
	LLVMInitializeNativeAsmPrinter();
	LLVMParseCommandLineOptions(ARRAY_SIZE(options), options, "");
	if (LLVMGetTargetFromTriple(triple, &target, &message))
		die(message);

	/* The processor's name would turn on features that a virtual machine may have hidden. */
	return LLVMCreateTargetMachine(target, triple, "", host_features(), LLVMCodeGenLevelDefault,
				       LLVMRelocPIC, LLVMCodeModelSmall);
}

static void greet(struct compiler *c)
{
	struct jit_greeting greeting;
	LLVMModuleRef handlers;

	receive(&greeting, sizeof(greeting));
	if (greeting.version != JIT_VERSION)
		die("it is from another version of agxkit");

	char *bitcode = receive(xcalloc(1, greeting.bitcode_B), greeting.bitcode_B);

	if (LLVMParseBitcode2(
		    LLVMCreateMemoryBufferWithMemoryRange(bitcode, greeting.bitcode_B, "", false),
		    &handlers))
		die("it cannot read the model's bitcode");
	c->layout = greeting.layout;
	c->machine = host_machine();
	run_passes(c, handlers, "function(sroa)");
	c->evaluator = evaluator_create(handlers, &c->layout);
}

static void add_attributes(LLVMValueRef function)
{
	static const char *const settings[][2] = {
		{ "denormal-fp-math", "preserve-sign,preserve-sign" },
		{ "no-jump-tables", "true" },
		{ "prefer-vector-width", "512" },
	};
	LLVMContextRef context = LLVMGetGlobalContext();
	unsigned no_unwinding = LLVMGetEnumAttributeKindForName("nounwind", strlen("nounwind"));

	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		LLVMAddTargetDependentFunctionAttr(function, settings[i][0], settings[i][1]);
	LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex,
				LLVMCreateEnumAttribute(context, no_unwinding, 0));
}

/*
 * What a shader computes from uniforms alone becomes scalar code, and is then spread to the lanes.
 * LLVM 15's selector for AVX-512 can crash when it looks back through that, so a freeze stops it.
 */
static void freeze_scalars(LLVMBuilderRef builder, LLVMValueRef function)
{
	for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
	     block = LLVMGetNextBasicBlock(block)) {
		for (LLVMValueRef at = LLVMGetFirstInstruction(block); at;
		     at = LLVMGetNextInstruction(at)) {
			LLVMValueRef scalar =
				LLVMIsAInsertElementInst(at) ? LLVMGetOperand(at, 1) : NULL;

			if (!scalar || !LLVMIsAInstruction(scalar) || LLVMIsALoadInst(scalar))
				continue;
			LLVMPositionBuilderBefore(builder, at);
			LLVMSetOperand(at, 1, LLVMBuildFreeze(builder, scalar, ""));
		}
	}
}

static LLVMMemoryBufferRef emit(const struct compiler *c, LLVMModuleRef module,
				LLVMCodeGenFileType type)
{
	LLVMMemoryBufferRef buffer;
	char *message;

	if (LLVMTargetMachineEmitToMemoryBuffer(c->machine, module, type, &message, &buffer))
		die(message);
	return buffer;
}

static void log_code(const struct compiler *c, LLVMModuleRef module)
{
	LLVMModuleRef copy = LLVMCloneModule(module);
	char *text = LLVMPrintModuleToString(copy);

	/* First, so that it is there if LLVM crashes on it. */
	fprintf(c->log, "%s\n", text);
	fflush(c->log);

	LLVMMemoryBufferRef assembly = emit(c, copy, LLVMAssemblyFile);

	fprintf(c->log, "%.*s\n", (int)LLVMGetBufferSize(assembly), LLVMGetBufferStart(assembly));
	fflush(c->log);
	LLVMDisposeMemoryBuffer(assembly);
	LLVMDisposeMessage(text);
	LLVMDisposeModule(copy);
}

static void compile(const struct compiler *c, const struct source *source)
{
	struct build b = { LLVMModuleCreateWithName("shader"), LLVMCreateBuilder(),
			   LLVMCreateTargetDataLayout(c->machine) };
	char *triple = LLVMGetTargetMachineTriple(c->machine), *message;

	LLVMSetModuleDataLayout(b.module, b.data);
	LLVMSetTarget(b.module, triple);

	unsigned calls = translate(&b, c->evaluator, source, c->log);

	add_attributes(LLVMGetNamedFunction(b.module, "shader"));
	if (LLVMVerifyModule(b.module, LLVMReturnStatusAction, &message))
		die(message);
	run_passes(c, b.module, PASSES);
	freeze_scalars(b.at, LLVMGetNamedFunction(b.module, "shader"));
	if (c->log)
		log_code(c, b.module);

	LLVMMemoryBufferRef object = emit(c, b.module, LLVMObjectFile);
	struct error error;
	size_t size_B;
	uint8_t *code = link_object((const uint8_t *)LLVMGetBufferStart(object), &size_B, &error);

	if (code)
		reply((struct jit_reply){ true, size_B, calls }, code);
	else
		reply_failure(error.text);

	free(code);
	LLVMDisposeMemoryBuffer(object);
	LLVMDisposeMessage(message);
	LLVMDisposeMessage(triple);
	LLVMDisposeTargetData(b.data);
	LLVMDisposeBuilder(b.at);
	LLVMDisposeModule(b.module);
}

int main(void)
{
	const char *log = getenv("AGXKIT_JIT_LOG");
	struct compiler c = { .log = log ? fopen(log, "ae") : NULL };

	if (isatty(STDIN_FILENO)) {
		fputs("agxkit-jit: only agxkit's model runs this program\n", stderr);
		return 2;
	}
	greet(&c);
	for (;;) {
		struct jit_request request;

		receive(&request, sizeof(request));

		size_t steps_B = request.step_count * sizeof(struct jit_step);
		size_t size_B = steps_B + request.step_count * c.layout.insn.size_B;
		uint8_t *bytes = receive(xcalloc(1, size_B), size_B);

		compile(&c, &(struct source){ &c.layout, (void *)bytes, bytes + steps_B,
					      request.step_count });
		free(bytes);
	}
}
