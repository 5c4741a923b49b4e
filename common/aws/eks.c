#include "aws/eks.h"

#include "aws/request.h"
#include "base/encoding.h"
#include "base/text.h"

struct http_request eks_describe_cluster(struct arena *arena, const char *name)
{
    return (struct http_request){
        .peer = HTTP_PEER_AWS,
        .aws_service = aws_service_name(AWS_EKS),
        .label = "DescribeCluster",
        .method = "GET",
        .target = arena_printf(arena, "/clusters/%s", url_escape(arena, name)),
    };
}

bool eks_describe_cluster_read(struct arena *arena, const struct http_reply *reply,
                               struct eks_cluster *cluster, struct error *err)
{
    struct doc *result = NULL;

    if (!aws_read_json(arena, reply, "DescribeCluster", &result, err))
        return false;
    const struct doc *network = doc_at(result, "cluster.kubernetesNetworkConfig");
    cluster->service_cidr =
        text_or(aws_text(network, "serviceIpv4Cidr"), aws_text(network, "serviceIpv6Cidr"));
    if (!aws_require(result, "cluster.version", &cluster->version, err) ||
        !aws_require(result, "cluster.endpoint", &cluster->endpoint, err) ||
        !aws_require(result, "cluster.certificateAuthority.data", &cluster->ca_bundle, err))
        return error_wrap(err, "DescribeCluster");
    return true;
}
