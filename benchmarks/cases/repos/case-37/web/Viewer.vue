<script setup>
const props = defineProps(['document']);
onMounted(() => {
  analytics.track('document_viewed', { kind: props.document.kind, source: props.document.link });
});
</script>

<template><iframe :src="document.link" /></template>
